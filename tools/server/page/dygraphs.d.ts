// The part of dygraphs 2 that the page uses. Its package comes without types.

export interface Graph {
    destroy(): void;
    setVisibility(series: number, isVisible: boolean): void;
    toDataXCoord(pixel: number): number;
    toDataYCoord(pixel: number): number;
    toDomCoords(x: number, y: number): [number, number];
    updateOptions(options: object): void;
    xAxisRange(): [number, number];
}

export interface Library {
    new (element: HTMLElement, rows: unknown[][], options: object): Graph;
    PLUGINS: unknown[];
    Plugins: Record<string, unknown>;
}

/** The globals that a browser or a build may lack. */
export interface Globals {
    Dygraph?: Library;
    trustedTypes?: { createPolicy(name: string, rules: { createHTML(text: string): string }): void };
}
