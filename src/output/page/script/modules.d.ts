// The package ships no types. These are the parts that the page uses.
declare module "d3-flame-graph" {
  export interface Frame<Data> {
    data: Data;
    value: number;
    highlight?: boolean;
  }

  export interface FlameGraph<Data> {
    (selection: unknown): void;
    width(pixels: number): this;
    cellHeight(pixels: number): this;
    minFrameSize(pixels: number): this;
    transitionDuration(ms: number): this;
    inverted(isInverted: boolean): this;
    sort(isSorted: boolean): this;
    label(text: (frame: Frame<Data>) => string): this;
    setColorMapper(color: (frame: Frame<Data>, original: string) => string): this;
    setSearchMatch(matches: (frame: Frame<Data>, term: string) => boolean): this;
    setSearchHandler(onResult: (frames: unknown[], sum: number, total: number) => void): this;
    onHover(onHover: (frame: Frame<Data>) => void): this;
    search(term: string): void;
    clear(): void;
    resetZoom(): void;
    update(): void;
  }

  export default function flamegraph<Data>(): FlameGraph<Data>;
}

declare module "*.css";
