const STROKES = require('./digit-strokes.json');

/** Gives a function that turns a place on the pad, from 0 to 1, into one on the screen. */
async function padOf(page) {
  await page.locator('#pad').scrollIntoViewIfNeeded();
  const { x, y, width, height } = await page.locator('#pad').boundingBox();
  return (across, down) => ({ x: x + across * width, y: y + down * height });
}

async function drag(page, points) {
  for (const [index, { x, y }] of points.entries()) {
    await page.mouse.move(x, y);
    if (index === 0) await page.mouse.down();
  }
  await page.mouse.up();
}

/** Draws a digit's strokes, which are lists of "x,y" from 0 to 10, in a part of the pad. */
async function draw(page, digit, { left, top, size } = { left: 0.15, top: 0.15, size: 0.7 }) {
  await page.click('#clear');
  const at = await padOf(page);
  for (const stroke of STROKES[digit]) {
    const points = stroke.split(' ').map((point) => point.split(',').map((value) => (Number(value) / 10) * size));
    await drag(
      page,
      points.map(([x, y]) => at(left + x, top + y)),
    );
  }
}

module.exports = { drag, draw, padOf };
