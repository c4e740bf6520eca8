// Draws the cells that Datashader picked as round dots, at the screen's own resolution.
// The server sends places once for each view, and then only a colour for each dot.

const BACKGROUND_BELOW = 96  // fainter dots are drawn first, under the others

export default function schedule(args) {
  if (args.plot._stampDue) return
  args.plot._stampDue = true
  queueMicrotask(() => {
    args.plot._stampDue = false
    stamp(args)
  })
}

function stamp({plot, spots, paint, image, leads}) {
  const [{cells, background, home, extent}] = paint.tags
  let width, height
  try {
    ({inner_width: width, inner_height: height} = plot)
  } catch {
    return  // not laid out yet
  }
  const {x, y} = spots.data, {colour} = paint.data
  if (!(width > 0 && height > 0) || x.length !== colour.length) return

  const xs = plot.x_range, ys = plot.y_range
  if (leads) keepProportions(plot, width, height, home, extent)
  const ratio = window.devicePixelRatio
  const w = Math.round(width * ratio), h = Math.round(height * ratio)
  const perX = w / (xs.end - xs.start), perY = h / (ys.end - ys.start)
  const side = Math.sqrt(Math.min(width, height) * 2 * perX / ratio)  // grows as the view zooms in
  const radius = ratio * Math.min(5, Math.max(0.7, 0.23 * side / Math.sqrt(cells)))

  const pixels = new (Bokeh.require("core/util/ndarray").Uint32NDArray)(w * h, [h, w])
  const plain = new Uint32Array(pixels.buffer).fill(background)
  for (const faint of [true, false]) {
    for (let i = 0; i < colour.length; i++) {
      if ((colour[i] >>> 24) < BACKGROUND_BELOW === faint) {
        dot(plain, w, h, (x[i] - xs.start) * perX - 0.5, (y[i] - ys.start) * perY - 0.5, radius + 0.5, colour[i])
      }
    }
  }
  image.data = {image: [pixels], x: [xs.start], y: [ys.start], dw: [xs.end - xs.start], dh: [ys.end - ys.start]}
}

function dot(pixels, w, h, x, y, reach, colour) {
  const left = Math.max(0, Math.ceil(x - reach)) | 0, right = Math.min(w - 1, Math.floor(x + reach)) | 0
  const low = Math.max(0, Math.ceil(y - reach)) | 0, high = Math.min(h - 1, Math.floor(y + reach)) | 0
  const opacity = (colour >>> 24) + 1, redBlue = colour & 0xff00ff, green = colour & 0xff00
  for (let row = low; row <= high; row++) {
    for (let column = left; column <= right; column++) {
      const cover = reach - Math.sqrt((column - x) * (column - x) + (row - y) * (row - y))
      if (cover <= 0) continue
      const a = cover >= 1 ? opacity : (cover * opacity) | 0, under = pixels[row * w + column]
      pixels[row * w + column] = 0xff000000
        | ((Math.imul(redBlue, a) + Math.imul(under & 0xff00ff, 256 - a)) >>> 8) & 0xff00ff
        | ((Math.imul(green, a) + Math.imul(under & 0xff00, 256 - a)) >>> 8) & 0xff00
    }
  }
}

// A unit is as long across as it is up. Until the user pans or zooms, and again after each new `home`,
// the view fits the whole map.
function keepProportions(plot, width, height, home, [halfWidth, halfHeight]) {
  const xs = plot.x_range, ys = plot.y_range, across = xs.end - xs.start, up = ys.end - ys.start
  const whole = plot._home !== home || (xs.start === plot._fitted?.[0] && ys.start === plot._fitted[1])
  if (!whole && Math.abs(across / up * height / width - 1) < 0.002) return
  const unit = whole
    ? Math.max(2 * halfWidth / Math.max(width - 50, 1), 2 * halfHeight / Math.max(height - 30, 1))
    : Math.sqrt(across * up / (width * height))
  for (const [range, length] of [[xs, width], [ys, height]]) {
    const middle = whole ? 0 : (range.start + range.end) / 2
    range.setv({start: middle - unit * length / 2, end: middle + unit * length / 2})
  }
  if (whole) Object.assign(plot, {_home: home, _fitted: [xs.start, ys.start]})
}
