interface GestureActions {
  /** A factor above 1 zooms out. `x` is the pixel that stays where it is. */
  zoom(factor: number, x: number): void;
  pan(dx: number, dy: number): void;
  tap(x: number, y: number): void;
  hover(x: number, y: number): void;
}

/** A pointer that moves less has tapped. */
const TAP_PIXELS = 5;

/** Reads drags, taps and pinches, of a mouse and of fingers alike. */
export function onGestures(target: HTMLElement, actions: GestureActions): void {
  const pointers = new Map<number, { x: number; y: number }>();
  let movedPixels = 0;
  const placeOf = ({ clientX, clientY }: PointerEvent): { x: number; y: number } => {
    const { left, top } = target.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  };
  target.onpointerdown = (event) => {
    if (event.button !== 0) return;
    if (pointers.size === 0) movedPixels = 0;
    pointers.set(event.pointerId, placeOf(event));
    target.setPointerCapture(event.pointerId);
  };
  target.onpointermove = (event) => {
    const [before, now] = [pointers.get(event.pointerId), placeOf(event)];
    if (before === undefined) {
      actions.hover(now.x, now.y);
      return;
    }
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    pointers.set(event.pointerId, now);
    movedPixels += Math.hypot(now.x - before.x, now.y - before.y);
    const apart = ({ x }: { x: number }): number => Math.max(20, Math.abs(x - (other?.x ?? 0)));
    if (other !== undefined) actions.zoom(apart(before) / apart(now), other.x);
    else if (movedPixels > TAP_PIXELS) actions.pan(now.x - before.x, now.y - before.y);
  };
  target.onpointerup = (event) => {
    const isTap = pointers.delete(event.pointerId) && pointers.size === 0 && movedPixels <= TAP_PIXELS;
    if (isTap) actions.tap(placeOf(event).x, placeOf(event).y);
  };
  target.onpointercancel = ({ pointerId }) => pointers.delete(pointerId);
}
