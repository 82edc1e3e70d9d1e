// Every visible widget's module: it borrows the views from the hidden widget.
import type { InitializeProps, RenderProps } from "@anywidget/types";
import { followPicture } from "./follow-picture";
import { recoverIfLate } from "./late-start";
import { ownModel } from "./own-model";
import type { Runtime } from "./runtime";

export default {
  initialize({ model }: InitializeProps) {
    // Not awaited, since it waits for this call to end. Some front ends have no widget manager.
    ownModel(model)
      .then((own) => {
        followPicture(own);
        return recoverIfLate(own);
      })
      .catch(() => {});
  },
  async render(props: RenderProps) {
    try {
      const runtime = await props.host.getWidget<Runtime>(props.model.get("_runtime"));
      (await runtime.exports.load()).mount(props, runtime.exports.css);
    } catch (error) {
      props.el.textContent = `The view could not be loaded. Run the cell again. (${error})`;
    }
  },
};
