// A page without its server looks alive, as after a laptop has slept, but does nothing.
export default function () {
  if (document.getElementById("lost")) return
  const bar = Object.assign(document.createElement("div"), {id: "lost", role: "alert"})
  bar.style.cssText = "position: fixed; inset: 0 0 auto; z-index: 9999; padding: 13px; text-align: center;"
    + "font: 15px Roboto, sans-serif; color: #fff; background: #a32616"
  const again = Object.assign(document.createElement("button"), {textContent: "Reload", onclick: () => location.reload()})
  bar.append("The connection to Cluster Microscope was lost. What was saved comes back when you reload. ", again)
  document.body.append(bar)
}
