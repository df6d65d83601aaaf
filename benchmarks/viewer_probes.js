// Runs in the page before its own scripts, and times it for viewer.py.

const GESTURE_MS = 3000;

/** Resolves once the frame that holds the changes made so far has been painted. */
function painted() {
  return new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(() => resolve(performance.now()))));
}

/** Resolves when the viewer has drawn a version other than the one that it shows now. */
function nextPicture() {
  const focus = () => document.querySelector("#viewer")?.dataset.focus;
  const before = focus();
  return new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      if (focus() === before) return;
      observer.disconnect();
      resolve();
    });
    observer.observe(document, { subtree: true, attributeFilter: ["data-focus"] });
  });
}

function cardCorners() {
  const cards = [...document.querySelectorAll("#canvas [data-node]")];
  return new Map(cards.map((card) => [card.dataset.node, `${card.getScreenCTM().e} ${card.getScreenCTM().f}`]));
}

/** Frames a second, while `act` is given each frame the share of the gesture that has passed. */
async function frameRate(act) {
  const canvas = document.querySelector("#canvas");
  const { x, y, width, height } = canvas.getBoundingClientRect();
  const middle = { clientX: x + width / 2, clientY: y + height / 2 };
  const start = performance.now();
  let frames = 0;
  for (; performance.now() - start < GESTURE_MS; frames++) {
    act((performance.now() - start) / GESTURE_MS, canvas, middle);
    await new Promise(requestAnimationFrame);
  }
  return (1000 * frames) / (performance.now() - start);
}

window.probes = {
  opened: nextPicture().then(painted),

  /** The real mouse is held down. Its moves are made here, because the driver could not send one each frame. */
  drag: () =>
    frameRate((share, canvas, { clientX, clientY }) => {
      const [angle, radius] = [share * 6 * Math.PI, canvas.clientWidth / 4];
      const point = { clientX: clientX + radius * Math.sin(angle), clientY: clientY + radius * (1 - Math.cos(angle)) };
      canvas.dispatchEvent(new PointerEvent("pointermove", { ...point, pointerId: 1, buttons: 1, bubbles: true }));
    }),

  /** In by a factor of 55 and out again, however few frames there are. */
  zoom() {
    let turned = 0;
    return frameRate((share, canvas, middle) => {
      const wanted = 2000 * (1 - Math.abs(1 - 2 * share));
      canvas.dispatchEvent(new WheelEvent("wheel", { ...middle, deltaY: turned - wanted, cancelable: true }));
      turned = wanted;
    });
  },

  async fetchNothingAhead() {
    const { loader } = await import("/static/js/viewer/source.js");
    loader.fetchAhead = () => {};
  },

  watchStep() {
    const before = cardCorners();
    const pressed = new Promise((resolve) => addEventListener("keydown", (event) => resolve(event.timeStamp), { capture: true, once: true }));
    this.stepped = Promise.all([pressed, nextPicture().then(painted)]).then(([start, end]) => {
      const after = cardCorners();
      return [end - start, [...before].filter(([id, corner]) => after.get(id) !== corner).length];
    });
  },
};
