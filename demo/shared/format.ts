export const percent = (share: number): string => `${(share * 100).toFixed(1)}%`;

export const count = (value: number): string => value.toLocaleString('en');

export const milliseconds = (time: number): string => `${time.toFixed(time < 10 ? 2 : 0)} ms`;

export function byteSize(bytes: number): string {
  if (bytes < 1e3) return `${String(bytes)} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
