// Tells the server where the pointer rests, and how far six pixels reach there; a few times a second at most.
export default function ({plot, pointer}, event) {
  plot._pointer = event.event_name === "mouseleave" ? [] : [
    event.x, event.y, 6 * (plot.x_range.end - plot.x_range.start) / plot.inner_width,
    event.sx / plot.inner_width, event.sy / plot.inner_height,
  ]
  plot._pointerTimer ??= setTimeout(() => {
    plot._pointerTimer = null
    pointer.tags = plot._pointer
  }, 60)
}
