// An expert's verdicts, kept by the browser until they are saved to a file and applied to the study.
"use strict";

const CORRECTIONS_FORMAT = 1;
const CORRECTIONS_HEADER = "format,recording,phone_index,word,phone,abnormal,audio_checksum";

const reviews = {
  /** Used instead of the browser's storage once that has refused. */
  unstored: null,

  /** Browsers share one storage among all pages opened from disk, so the key names this copy of this report. */
  prefix: `phonanomaly ${CORRECTIONS_FORMAT} ${location.pathname} `,
  key(recording) {
    return this.prefix + recording.review_key;
  },

  /** How many recordings have unsaved verdicts that were given before their name, sound or phones changed. */
  countStale() {
    const current = new Set(study.recordings.map((recording) => this.key(recording)));
    const isStale = ([key, text]) => key.startsWith(this.prefix) && !current.has(key) && text.includes('"saved":false');
    try {
      return Object.entries(localStorage).filter(isStale).length;
    } catch {
      return 0;
    }
  },

  /** {phone index: {abnormal, saved}} */
  read(recording) {
    try {
      return JSON.parse(this.unstored?.get(this.key(recording)) ?? localStorage.getItem(this.key(recording))) ?? {};
    } catch {
      return {};
    }
  },

  write(recording, entries) {
    const [key, text] = [this.key(recording), JSON.stringify(entries)];
    try {
      if (text === "{}") localStorage.removeItem(key);
      else localStorage.setItem(key, text);
      this.unstored?.delete(key);
    } catch {
      (this.unstored ??= new Map()).set(key, text);
    }
  },

  /** 1 is abnormal and 0 normal; null takes back a verdict that has not been applied. */
  set(recording, phone, abnormal) {
    phone.review = abnormal === null ? undefined : { abnormal, saved: false };
    this.write(recording, { ...this.read(recording), [phone.index]: phone.review });
    this.showPending();
  },

  /** The recordings that have verdicts in this browser. */
  recordings() {
    return study.recordings.filter((recording) => Object.keys(this.read(recording)).length);
  },

  showPending() {
    const unsaved = study.recordings
      .flatMap((recording) => Object.values(this.read(recording)))
      .filter((entry) => !entry.saved);
    fill(document.getElementById("pending"), unsaved.length > 0 && `${number(unsaved.length)} unsaved`);
  },

  /** Drop the verdicts that the results now hold, so that they cannot overrule a later correction made elsewhere. */
  async forgetApplied() {
    for (const recording of await Promise.all(
      this.recordings()
        .filter((row) => row.n_reviewed)
        .map(loadRecording),
    )) {
      const waiting = recording.phones.filter(
        (phone) => phone.review && phone.review.abnormal !== phone.expert_abnormal,
      );
      this.write(recording, Object.fromEntries(waiting.map((phone) => [phone.index, phone.review])));
    }
  },

  /** Every reviewed phone, whether the results hold its verdict yet or not. */
  async all() {
    const here = new Set(this.recordings());
    const recordings = await Promise.all(
      study.recordings.filter((row) => row.n_reviewed || here.has(row)).map(loadRecording),
    );
    return recordings.flatMap((recording) =>
      recording.phones.filter((phone) => reviewOf(phone) !== null).map((phone) => ({ recording, phone })),
    );
  },

  /** The file repeats the rows of earlier ones, so it can take their place. */
  async save() {
    const made = (await this.all())
      .filter(({ phone }) => phone.review)
      .map(({ recording, phone }) => [
        recording.recording,
        `${phone.index}`,
        phone.word,
        phone.phone,
        `${phone.review.abnormal}`,
        recording.audio_checksum,
      ]);
    const latest = new Map([...study.corrections, ...made].map((row) => [`${row[1]} ${row[0]}`, row]));
    const rows = [...latest.values()].map((row) => [CORRECTIONS_FORMAT, ...row.map(csvText)].join(","));
    const file = new Blob([`\ufeff${CORRECTIONS_HEADER}\n${rows.join("\n")}\n`], { type: "text/csv" });
    h("a", { href: URL.createObjectURL(file), download: "corrections.csv" }).click();
    for (const recording of this.recordings()) {
      const entries = this.read(recording);
      for (const entry of Object.values(entries)) entry.saved = true;
      this.write(recording, entries);
    }
    this.showPending();
  },
};

/** A cell, with an apostrophe before whatever a spreadsheet would run as a formula. */
function csvText(text) {
  const guarded = /^('+[=+\-@\t\r]|[=+\-@\t\r].)/s.test(text) ? `'${text}` : text;
  return /[\s",;]/.test(guarded) ? `"${guarded.replaceAll('"', '""')}"` : guarded;
}
