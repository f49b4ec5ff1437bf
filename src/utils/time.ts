import { count } from "./pluralise.js";

/** Durations in seconds, the unit of chain time. Wall-clock times are in milliseconds. */
export const MINUTE = 60;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export function toDate(seconds: number): Date {
  return new Date(seconds * 1000);
}

/** A date, or Unix milliseconds, in whole Unix seconds. */
export function toSeconds(time: Date | number): number {
  return Math.floor(Number(time) / 1000);
}

/** A chain time as ISO 8601 in UTC: `2026-11-07T00:00:00Z`. */
export function isoTime(seconds: number): string {
  return toDate(seconds)
    .toISOString()
    .replace(/\.\d+Z$/, "Z");
}

/** A date, or Unix milliseconds, to the minute in UTC: `2026-11-07 09:30`. */
export function showTime(time: Date | number): string {
  return new Date(time).toISOString().slice(0, 16).replace("T", " ");
}

/** A runway, as people read it. */
export function showDays(days: number): string {
  if (days > 36_500) return "100+ years";
  return days > 730 ? count(Math.floor(days / 365), "year") : count(Math.floor(days), "day");
}
