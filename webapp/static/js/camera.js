// When a photo was taken inside a page. An iPhone hands it over with no EXIF.

const FILE_TIME_SLACK_MS = 2000; // some phones keep a file's time to two seconds

/** Returns (file) => its time in ISO form, or "" for a file that was there before `input` was opened. */
export function timeOfShot(input) {
  let opened = Date.now();
  input.addEventListener("click", () => (opened = Date.now()));
  // A computer ignores `capture` and offers its files. One that was downloaded a minute ago is not from today.
  return ({ lastModified }) =>
    lastModified < opened - FILE_TIME_SLACK_MS ? "" : new Date(Math.min(lastModified, Date.now())).toISOString();
}
