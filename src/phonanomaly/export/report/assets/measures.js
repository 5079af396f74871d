// Tables of the voice, rate, rhythm and articulation measures.
"use strict";

const MEASURE_GROUPS = {
  rate: "Rate and pauses",
  pitch: "Pitch",
  voice: "Voice and loudness",
  vowels: "Vowels",
  tasks: "Held vowels and syllable repetition",
  rhythm: "Rhythm",
  fricatives: "Fricatives",
  method: "How they were measured",
};

/** Those that clinics most often report. */
const MAIN_MEASURES = new Set(
  `speaking_rate articulation_rate words_per_minute pauses_per_minute pause_mean ipu_mean f0_median f0_std_semitones
  jitter shimmer hnr cpps intensity_std vowel_space_area fcr percent_v npvi_v s_centroid sh_centroid`.split(/\s+/),
);

/** The corners that each measure of the vowel space rests on. */
const CORNERS_OF = {
  vowel_space_area: ["i", "a", "u"],
  vowel_space_quadrilateral: ["i", "ae", "a", "u"],
  fcr: ["i", "a", "u"],
};
const STEADY_TOKENS = 10;

function fewTokens(name, values) {
  const fewest = Math.min(...(CORNERS_OF[name] ?? []).map((corner) => values[`n_${corner}`] ?? 0));
  return values[name] != null && fewest < STEADY_TOKENS && h("small.caution", `Rough: ${fewest} tokens of one vowel`);
}

/** A column is {label, values, controls}, where `controls` is an item of study.controls. */
function measureTables(given, complete) {
  const columns = given.map((column) => (column.repeats ? { ...column, controls: null } : column));
  const wanted = ([name, [, , group]]) =>
    (complete || MAIN_MEASURES.has(name) || group === "tasks") && columns.some(({ values }) => values[name] != null);
  const groups = groupBy(Object.entries(study.measures).filter(wanted), ([, [, , group]]) => group);
  const row = ([name, [label, unit, , decimals]]) => {
    const rounded = (value) => (value != null && unit === "Hz²" ? Number(value.toPrecision(2)) : value);
    const show = (value) => number(rounded(value), decimals);
    const cells = ({ values, controls }) => {
      const [low, , high] = controls?.ranges[name] ?? [];
      return [
        h("td.numeric", show(values[name]), fewTokens(name, values)),
        controls && h("td.numeric.quiet", interval(low, high, show)),
      ];
    };
    return h("tr", h("td", label, unit && h("span.quiet", ` (${unit})`)), columns.map(cells));
  };
  const headings = columns.map(({ label, controls }) => [
    h("th.numeric", label),
    controls && h("th.numeric", count(controls.n, "control")),
  ]);
  const width = 1 + headings.flat().filter(Boolean).length;
  const bodies = Object.entries(MEASURE_GROUPS).map(
    ([group, title]) =>
      groups.has(group) && h("tbody", h("tr.group", h("th", { colspan: width }, title)), groups.get(group).map(row)),
  );
  return h(".scroll", h("table.measures", h("thead", h("tr", h("th", "Measure"), headings)), bodies));
}

function measuresSection(speaker) {
  const columns = speaker.units.flatMap((unit) => {
    const controls = study.controls.find((row) => sameSpeech(unit)(row) && row.sex === (unit.sex ?? ""));
    const rows = speaker.rows("clinical_measures", unit);
    const label = (row) => speechName(unit) + (rows.length > 1 ? `, ${sessionName(row) || "no session"}` : "");
    return rows.map((values) => ({ label: label(values), values, controls, repeats: values !== rows.at(-1) }));
  });
  if (!columns.some(({ values }) => Object.keys(study.measures).some((name) => values[name]))) return null;
  const compared = columns.some(({ controls }) => controls);
  const explanation = [
    "Pooled over the speaker’s recordings of each session. Voice measures depend on the microphone and on compression, so compare only like with like. ",
    compared && "The ranges are those of this study’s controls of the same sex; they are not norms. ",
    "Slow measures, such as cepstral peak prominence, come from the ",
    h("code", "prosody"),
    " command.",
  ];
  return section(
    "Voice, rate and vowels",
    explanation,
    h(".beside", measureTables(columns, false), h("", columns.map(vowelFigure))),
    h("details", h("summary", "All measures"), measureTables(columns, true)),
  );
}

function vowelFigure({ label, values, controls }) {
  const corners = vowelCorners(values);
  const spansArea = (points) => points.filter(({ few }) => !few).length >= 3;
  if (!spansArea(corners)) {
    return h(
      "p.explanation",
      `${label}: no vowel space, which needs ${study.least_tokens} stressed tokens each of three corner vowels.`,
    );
  }
  const medians = Object.entries(controls?.ranges ?? {}).map(([name, [, median]]) => [name, median]);
  const usual = vowelCorners(Object.fromEntries(medians));
  const behind = spansArea(usual) ? usual : [];
  const caption = [
    h("b", `Vowel space, ${label.toLowerCase()}. `),
    behind.length > 0 && "Dashed: the controls’ median. ",
    corners.some(({ few }) => few) && "Open circles: too few tokens.",
  ];
  return h("figure", vowelSpace(corners, behind), h("figcaption", caption));
}
