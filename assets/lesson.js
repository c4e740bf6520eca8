// The lessons' drawer: the list of lessons, or one step. All of it is plain text, but for **bold**.
export function render({model}) {
  const drawer = make("section", {className: "lesson", ariaLabel: "Lessons"})
  const verdict = make("p", {role: "status"})
  const send = (what, value = "") => () => model.send_msg([what, value])
  const button = (textContent, onclick, className = "", more = {}) => make("button", {textContent, onclick, className, ...more})

  function list(lessons) {
    const items = lessons.map(({key, title}) => make("li", {}, button(title, send("lesson", key), "plain")))
    return [make("div", {className: "sheet"}, make("h2", {textContent: "Lessons"}), make("ol", {}, ...items))]
  }

  function question({ask, choices, typed}) {
    const form = make("form", {}, prose(ask, "ask"))
    for (const value of choices) {
      form.append(make("label", {}, make("input", {type: "radio", name: "answer", value, required: true}), value))
    }
    const box = typed ? [make("input", {type: "text", name: "answer", ariaLabel: "Your answer", autocomplete: "off"})] : []
    form.append(make("div", {className: "line"}, ...box, make("button", {textContent: "Check"})), verdict)
    form.onsubmit = (event) => {
      event.preventDefault()
      send("check", new FormData(form).get("answer") ?? "")()
    }
    return form
  }

  function step(own) {
    const sheet = make("div", {className: "sheet"}, button("‹ All lessons", send("lesson"), "plain"))
    sheet.append(make("small", {textContent: own.lesson}), make("h2", {textContent: own.title}))
    sheet.append(...own.text.split("\n").map((text) => prose(text)))
    if (own.view) sheet.append(button("Set up the view", send("view"), "main"))
    if (own.try) sheet.append(prose(`**Try.** ${own.try}`))
    if (own.ask) sheet.append(question(own))
    if (own.reveal || own.solution) {
      const hidden = make("details", {}, make("summary", {textContent: "Reveal"}), prose(own.reveal))
      if (own.solution) hidden.append(button("Show me", send("solution")))
      hidden.ontoggle = () => hidden.scrollIntoView({block: "nearest"})
      sheet.append(hidden)
    }
    const way = [
      button("Previous", send("step", own.number - 1), "", {disabled: own.number === 1}),
      make("span", {textContent: `${own.number} of ${own.steps}`}),
      own.number < own.steps ? button("Next", send("step", own.number + 1), "main")
        : button(own.next ? "Next lesson" : "Finish", send("lesson", own.next), "main"),
    ]
    return [sheet, make("nav", {className: "line"}, ...way)]
  }

  function draw() {
    const content = JSON.parse(model.content)
    drawer.replaceChildren(...(Array.isArray(content) ? list(content) : step(content)))
  }

  function tell() {
    const {right, text} = model.feedback
    Object.assign(verdict, {textContent: text ?? "", className: right ? "right" : "note", hidden: !text})
    verdict.scrollIntoView({block: "nearest"})
  }

  model.on("content", draw)
  model.on("feedback", tell)
  draw()
  tell()
  return drawer
}

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties)
  element.append(...children)
  return element
}

function prose(text, className = "") {
  return make("p", {className}, ...text.split("**").map((part, i) => i % 2 ? make("b", {textContent: part}) : part))
}
