// It moves in steps: a smooth bar has the browser draw 60 frames a second, on cores that the work needs.
export function render({model}) {
  const bar = Object.assign(document.createElement("div"), {className: "progress", role: "progressbar", ariaLabel: "Progress"})
  const done = bar.appendChild(document.createElement("div"))
  const draw = () => {
    const known = model.percent !== null
    bar.ariaValueNow = known ? model.percent : null
    done.className = known ? "" : "unknown"
    done.style.width = `${model.percent ?? 25}%`
  }
  model.on("percent", draw)
  draw()
  return bar
}
