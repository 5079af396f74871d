// The waveform, spectrogram, words and phones of a few seconds of a recording, on one time axis.
"use strict";

const [SHORTEST_VIEW, USUAL_VIEW, LONGEST_VIEW] = [0.3, 2.5, 20]; // seconds

class Viewer {
  /** `actions` has pickWord(word), pickPhone(phone), play(from, to) and fail(error). */
  constructor(recording, actions) {
    Object.assign(this, { recording, actions, selected: null, drawn: 0 });
    this.waveform = h("canvas.waveform", { role: "img", "aria-label": "Waveform" });
    this.spectrogram = h("canvas.spectrogram", { role: "img", "aria-label": "Spectrogram, 0 to 8 kHz" });
    this.marks = h(".marks");
    this.cursor = h(".cursor", { hidden: true });
    [this.words, this.phones, this.axis] = [h(".tier.words"), h(".tier.phones"), h(".axis")];
    this.window = h(".window");
    this.ticks = h(".ticks");
    this.map = h(".map", { title: "The whole recording, with a tick for each flag" }, this.ticks, this.window);
    const hertz = h(
      ".hertz",
      ["8 kHz", "6", "4", "2", "0"].map((label) => h("span", label)),
    );
    this.signal = h(".signal", recording.sound && [this.waveform, this.spectrogram, hertz], this.marks, this.cursor);
    this.element = h(".viewer", this.signal, this.words, this.phones, this.axis, this.map);
    this.listen();
    this.from = recording.start;
    const length = recording.end - recording.start;
    this.span = length < 2 * USUAL_VIEW ? length : USUAL_VIEW;
  }

  listen() {
    const share = (event) => (event.clientX - this.signal.getBoundingClientRect().left) / this.signal.clientWidth;
    const time = (event) => this.from + share(event) * this.span;
    const { start, end } = this.recording;
    this.map.onpointerdown = this.map.onpointermove = (event) => {
      if (event.buttons !== 1) return;
      this.map.setPointerCapture(event.pointerId);
      this.show(start + share(event) * (end - start) - this.span / 2);
    };
    this.signal.onpointerdown = (down) => {
      if (down.button !== 0) return;
      const dragged = (event) => [time(down), time(event)].sort((a, b) => a - b);
      const band = h(".band.dragged");
      this.signal.setPointerCapture(down.pointerId);
      this.signal.onpointermove = (event) => this.marks.append(this.place(band, ...dragged(event)));
      this.signal.onpointerup = (up) => {
        this.signal.onpointermove = this.signal.onpointerup = null;
        band.remove();
        const phone = this.recording.phones.find((phone) => phone.start <= time(up) && time(up) < phone.end);
        if (Math.abs(up.clientX - down.clientX) > 4) this.actions.play(...dragged(up));
        else if (phone) this.actions.pickPhone(phone);
        else this.actions.play(time(up), this.from + this.span);
      };
    };
    this.element.onwheel = (event) => {
      if (Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
      event.preventDefault();
      this.show(this.from + (event.deltaX / this.signal.clientWidth) * this.span);
    };
    new ResizeObserver(() => this.element.isConnected && this.show(this.from)).observe(this.signal);
  }

  show(from, span = this.span) {
    const { start, end } = this.recording;
    this.span = Math.min(Math.max(span, SHORTEST_VIEW), LONGEST_VIEW, end - start);
    this.from = Math.max(start, Math.min(from, end - this.span));
    this.place(this.window, this.from, this.from + this.span, start, end - start);
    this.drawLabels();
    this.drawSignal().catch(this.actions.fail);
  }

  zoom(factor) {
    const time = this.selected?.time;
    const centre = time >= this.from && time <= this.from + this.span ? time : this.from + this.span / 2;
    this.show(centre - (this.span * factor) / 2, this.span * factor);
  }

  /** Move only if the stretch is not already well in view. */
  reveal(start, end) {
    const margin = this.span / 20;
    if (start >= this.from + margin && end <= this.from + this.span - margin) this.drawLabels();
    else this.show((start + end - this.span) / 2);
  }

  fits(start, end) {
    return end - start <= 0.9 * this.span;
  }

  /** With its word, unless that is longer than the view. */
  revealPhone({ inWord, time, end }) {
    if (this.fits(inWord.start, inWord.end)) this.reveal(inWord.start, inWord.end);
    else this.show((time + (end ?? time) - this.span) / 2);
  }

  /** Mark the time being played; null hides the mark. */
  track(time, follow) {
    if (follow && time !== null && (time > this.from + this.span || time < this.from)) this.show(time);
    this.cursor.hidden = time === null || time < this.from || time > this.from + this.span;
    if (time !== null) this.place(this.cursor, time, time);
  }

  place(element, start, end, from = this.from, span = this.span) {
    const [left, right] = [start, end].map((time) => 100 * Math.min(1, Math.max(0, (time - from) / span)));
    Object.assign(element.style, { left: `${left}%`, width: `${right - left}%` });
    return element;
  }

  async drawSignal() {
    if (!this.recording.sound || !this.element.isConnected) return;
    const turn = ++this.drawn;
    const samples = await this.recording.sound.samples(this.from, this.from + this.span);
    await new Promise(requestAnimationFrame);
    if (turn !== this.drawn) return;
    drawWaveform(this.waveform, samples);
    drawSpectrogram(this.spectrogram, samples);
  }

  drawLabels() {
    const to = this.from + this.span;
    const words = this.recording.words.filter((word) => word.start !== null && word.end > this.from && word.start < to);
    const phones = words
      .flatMap((word) => word.phones)
      .filter((phone) => (phone.end ?? phone.time) >= this.from && phone.time <= to);
    const placed = (element, phone) => this.place(element, phone.time, phone.end ?? phone.time);
    const wordLabel = (word) => {
      const text = h("span", word.status === "extra" ? "not in the text" : word.word);
      text.style.setProperty("--letters", text.textContent.length);
      return h(`.${word.status}`, { onclick: () => this.actions.pickWord(word) }, text);
    };
    const phoneLabel = (phone) =>
      h(phoneClasses(phone, this.selected), { onclick: () => this.actions.pickPhone(phone) }, h("span", phone.ipa));
    const noted = (phone) => phone === this.selected || isFlagged(phone);
    fill(
      this.words,
      words.map((word) => this.place(wordLabel(word), word.start, word.end)),
    );
    fill(
      this.phones,
      phones.filter((phone) => phone.start !== null || noted(phone)).map((phone) => placed(phoneLabel(phone), phone)),
    );
    fill(
      this.marks,
      phones.filter(noted).map((phone) => placed(h(`.band${phoneClasses(phone, this.selected)}`), phone)),
    );

    const step = [0.05, 0.1, 0.25, 0.5, 1, 2, 5].find((step) => this.span / step <= this.signal.clientWidth / 90) ?? 5;
    const times = [];
    for (let n = Math.ceil(this.from / step); n * step < to - this.span / 25; n++) times.push(n * step);
    fill(
      this.axis,
      times.map((time) =>
        this.place(h("span", this.recording.end < 100 ? `${number(time, 2)} s` : clock(time, 2)), time, time),
      ),
    );
  }

  drawMap() {
    const { start, end, phones } = this.recording;
    const places = distinct(
      phones.filter(isFlagged).map((phone) => Math.round((1000 * (phone.time - start)) / (end - start))),
    );
    fill(
      this.ticks,
      places.map((place) => this.place(h("i"), place, place, 0, 1000)),
    );
  }
}
