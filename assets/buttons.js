// Buttons side by side. They are changed in place, so that one keeps the focus, and a press that is under way.
export function render({model}) {
  const strip = Object.assign(document.createElement("div"), {className: "buttons"})
  const draw = () => model.buttons.forEach(({label, tip, look, visible, disabled}, place) => {
    const button = strip.children[place] ?? strip.appendChild(document.createElement("button"))
    if (button.textContent !== label) button.textContent = label
    const onclick = () => {
      // It looks pressed for about as long as the first drawing of a plot can take.
      button.animate({boxShadow: ["inset 0 0 0 20px rgb(128 160 190 / 45%)", "none"], easing: "ease-in"}, 700)
      model.send_msg(place)
    }
    Object.assign(button, {title: tip, className: look, hidden: !visible, disabled, onclick})
  })
  model.on("buttons", draw)
  draw()
  return strip
}
