import { expect, test } from "vitest";
import { PerTask, Recording, Task } from "../../src/model/task.ts";

test("each of many tasks keeps its own state until that is deleted", () => {
  const recording = new Recording();
  const tasks = Array.from({ length: 1000 }, (_, index) => new Task(index, index + 1, recording));
  const states = new PerTask(({ pid }) => ({ pid, visits: 0 }));
  for (const task of [...tasks, ...tasks.toReversed()]) states.get(task).visits++;
  for (const task of tasks) if (task.pid % 3 === 0) states.delete(task);
  const kept = tasks.filter(({ pid }) => pid % 3 !== 0);
  expect(states.values()).toEqual(kept.map(({ pid }) => ({ pid, visits: 2 })));
  expect(tasks.filter((task) => states.peek(task) !== undefined)).toEqual(kept);
});
