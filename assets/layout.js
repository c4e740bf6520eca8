// BokehJS answers any change of size by measuring every plot on the page again, the hidden ones too, which takes
// seconds once many panels were open. CSS does our layout, so only the changed part's surroundings need that.
{
  const {LayoutDOMView} = Bokeh.require("models/layouts/layout_dom"), view = LayoutDOMView.prototype
  const {after_resize: afterResize} = view
  Object.defineProperty(view, "layoutable_views", {
    get() {
      return this.child_views.filter((child) => child instanceof LayoutDOMView && child.model.visible)
    },
  })
  view.compute_layout = function () {
    this.measure_layout()
    this.update_bbox()
    this._compute_layout()
    this.after_layout()
    this._layout_computed = true
  }
  view.after_resize = function () {
    if (this.is_layout_root || !this.child_views.length) return afterResize.call(this)
    this._resized = true
    this._update_bbox()  // its own only: its parts hear of their sizes, and must still find them changed
    this.finish()
  }
  view.invalidate_layout = function () {
    const around = this.is_layout_root ? this : this.parent
    if (around._layoutDue) return
    around._layoutDue = true
    queueMicrotask(() => {
      around._layoutDue = false
      around.update_layout()
      around.compute_layout()
    })
  }
}
