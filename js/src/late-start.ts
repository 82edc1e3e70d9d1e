// anywidget and ipywidgets each stop waiting for a widget after 2 s, which a busy page can outlast.
import { type OwnModel, outputsOf } from "./own-model";

const VIEW = "application/vnd.jupyter.widget-view+json";
const OUTPUTS_HAVE_LOOKED_MILLISECONDS = 500; // they look for their model every 100

/** anywidget would drop all later messages, to protect listeners of a kind that we don't have. */
async function reconnect(own: OwnModel) {
  try {
    await own._handle_comm_msg?.({ content: { data: {} } });
  } catch {
    const ipywidgetsModel = Object.getPrototypeOf(Object.getPrototypeOf(own));
    own.comm.on_msg(ipywidgetsModel._handle_comm_msg.bind(own));
    own.comm.send({ method: "request_state" }); // to catch up on what was dropped
  }
}

/** After a reload, an output that gave up would go on saying "model not found". */
function redraw(own: OwnModel) {
  const notebook = own.widget_manager.context?.model;
  if (!notebook || !own.views || Object.keys(own.views).length > 0) return;
  const { dirty } = notebook;
  for (const output of outputsOf(notebook)) {
    if (output.data[VIEW]?.model_id === own.model_id) output.setData({});
  }
  notebook.dirty = dirty;
}

export async function recoverIfLate(own: OwnModel) {
  setTimeout(() => redraw(own), OUTPUTS_HAVE_LOOKED_MILLISECONDS);
  await reconnect(own);
}
