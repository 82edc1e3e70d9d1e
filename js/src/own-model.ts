// The parts of ipywidgets' own model, and of JupyterLab's notebook, that anywidget keeps from a module.
import type { AnyModel } from "@anywidget/types";

type Receive = (message: object) => Promise<void>;
type Signal<Slot> = { connect(slot: Slot): void; disconnect(slot: Slot): void };

/** An output in the notebook, or the content of a message that updates one. */
export type Bundle = {
  data: Record<string, { model_id?: string }>;
  metadata?: { splitlight_widgets?: { widget: string; display: string } };
};
export type KernelMessage = { header: { msg_type: string }; content: Bundle };
type Output = Bundle & { setData(changes: Partial<Bundle>): void };
type Cell = { outputs?: { length: number; get(index: number): Output } };
type Notebook = { cells: Iterable<Cell>; dirty: boolean };

export type OwnModel = {
  _handle_comm_msg?: Receive;
  comm: { on_msg(receive: Receive): void; send(data: object): void };
  model_id: string;
  once(event: string, listener: () => void): void;
  views?: object;
  widget_manager: {
    context?: { model: Notebook };
    kernel?: { iopubMessage: Signal<(sender: unknown, message: KernelMessage) => void> };
  };
};

export async function ownModel(model: AnyModel) {
  return (await model.widget_manager.get_model(model.get("_id"))) as unknown as OwnModel;
}

export function* outputsOf(notebook: Notebook) {
  for (const { outputs } of notebook.cells) {
    for (let index = 0; outputs && index < outputs.length; index++) yield outputs.get(index);
  }
}
