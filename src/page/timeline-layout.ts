// Where each track of the timeline stands.

import { chosenIndex } from "./address.ts";
import { currentAnswer } from "./current-answer.ts";
import { packed } from "./loaded.ts";
import { selectedRow } from "./selection.ts";
import { type CpuTrack, cpuTracks, TaskTrack, taskTracks } from "./tracks.ts";

export const [AXIS_PIXELS, STATE_PIXELS, LANE_PIXELS] = [24, 18, 16];
const GAP_PIXELS = 4;
/** Where there are more tasks with calls, only the selected one shows all its levels, and the others this many. */
const [FEW_TASKS, FIRST_LEVELS] = [2, 3];

export interface Placed {
  readonly track: CpuTrack | TaskTrack;
  readonly top: number;
  readonly height: number;
  readonly levels: number;
}

export const isTask = (track: Placed["track"]): track is TaskTrack => track instanceof TaskTrack;

/** The lanes of a task's calls begin this far beneath the top of its track. */
export const lanesOffset = ({ hasStates }: TaskTrack): number => (hasStates ? STATE_PIXELS + 1 : 0);

export function selectedTrack(): TaskTrack | undefined {
  const [row, pid] = [selectedRow(), currentAnswer()?.path?.pid ?? chosenIndex("task", 2 ** 31) ?? -1];
  return taskTracks().find((track) => (row === null ? track.pid === pid : track.calls === packed.taskAt(row)));
}

/** The CPUs come first. The tasks that the selection waited for stand just above its own, so that the path is in view. */
export function layOut(): Placed[] {
  const [all, selected, path] = [taskTracks(), selectedTrack(), currentAnswer()?.path];
  const waited = new Map<number | null, number>();
  for (const { pid, fromNs, toNs } of path?.steps ?? []) waited.set(pid, (waited.get(pid) ?? 0) + toNs - fromNs);
  const isOnPath = (track: TaskTrack): boolean =>
    track !== selected && track.evidence === path?.evidence && waited.has(track.pid);
  const onPath = all.filter(isOnPath).sort((a, b) => (waited.get(a.pid) ?? 0) - (waited.get(b.pid) ?? 0));
  const tasks = all.flatMap((track) => (track === selected ? [...onPath, track] : isOnPath(track) ? [] : track));
  const hasFew = all.filter(({ levels }) => levels > 0).length <= FEW_TASKS;
  let top = AXIS_PIXELS;
  return [...cpuTracks(), ...tasks].map((track) => {
    const isWhole = isTask(track) && (track === selected || (hasFew && !isOnPath(track)));
    const levels = isTask(track) ? Math.min(track.levels, isWhole ? track.levels : FIRST_LEVELS) : 0;
    const height = GAP_PIXELS + Math.max(STATE_PIXELS, isTask(track) ? lanesOffset(track) + levels * LANE_PIXELS : 0);
    top += height;
    return { track, top: top - height, height, levels };
  });
}
