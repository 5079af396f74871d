// The expert's verdicts, and how to bring them into the results.
"use strict";

function reviewState({ review }) {
  if (!review) return "In the results";
  return review.saved ? "Saved, not yet in the results" : "Not saved";
}

async function reviewPage() {
  const rows = (await reviews.all()).map(({ recording, phone }) => ({
    ...phone,
    recording: recording.recording,
    verdict: capital(reviewName(phone)),
    state: reviewState(phone),
  }));
  const save = button("Save corrections.csv", () => reviews.save().then(showPage, showError), {
    class: "primary",
    disabled: !rows.some((row) => row.review),
  });
  const stale = reviews.countStale();
  const steps = h(
    "ol.steps",
    h(
      "li",
      "Open a recording, step through its flags with ",
      h("kbd", "→"),
      ", and accept or reject each. You can also flag any other phone.",
    ),
    h(
      "li",
      "Save your review. Until you do, it is kept only in this browser, for this copy of the report.",
      h(".buttons", save),
    ),
    h(
      "li",
      "Move the file into the results folder, beside speakers.csv, in place of any earlier one. It holds the earlier corrections too.",
    ),
    h(
      "li",
      "Run ",
      h("code", "phonanomaly study"),
      " on that folder, and reload this page. Every rate and statistic then counts your verdicts.",
    ),
  );
  const columns = [
    textColumn("Recording", "recording", (name, row) => h("a", { href: address("recording", name, row.index) }, name)),
    textColumn("Word", "word"),
    textColumn("Phone", "ipa", expected),
    numberColumn("Score", "score", (score) => number(score, 2)),
    textColumn("Verdict", "verdict"),
    textColumn("State", "state"),
  ];
  return {
    title: "Review",
    content: [
      pageHeading("Review", ["Correct the flags by ear"]),
      stale > 0 &&
        notice(
          `Your unsaved review of ${count(stale, "recording")} is set aside, because the name, sound or phones have changed since.`,
        ),
      steps,
      section(
        "Reviewed phones",
        !rows.length && "None yet.",
        rows.length > 0 && table(rows, columns, { search: true }),
      ),
    ],
  };
}
