// JupyterLab applies an update only to an output that it has seen arrive. After a reload it has
// seen none, so each widget applies the updates of its own picture. still.py sends them.
import { type KernelMessage, type OwnModel, outputsOf } from "./own-model";

export function followPicture(own: OwnModel) {
  const { context, kernel } = own.widget_manager;
  if (!context || !kernel) return;
  const apply = (_: unknown, { header, content }: KernelMessage) => {
    if (header.msg_type !== "update_display_data") return;
    const picture = content.metadata?.splitlight_widgets;
    if (picture?.widget !== own.model_id) return;
    for (const output of outputsOf(context.model)) {
      if (output.metadata?.splitlight_widgets?.display === picture.display) {
        output.setData({ data: content.data, metadata: content.metadata });
      }
    }
  };
  kernel.iopubMessage.connect(apply);
  own.once("destroy", () => kernel.iopubMessage.disconnect(apply));
}
