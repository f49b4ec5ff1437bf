/** One line of the benchmark's table. */
export type Row = { measure: string; target: string; ours: string; peers?: string; met: boolean };
