// Asking the kernel for a file or a text, so that it is the very one that Python would write.
import { useContext } from "preact/hooks";
import { Model } from "./model";

/** The answer is missing if the kernel failed; the view then shows its error. */
export function useRequest() {
  const model = useContext(Model);
  return (request: object) =>
    new Promise<DataView<ArrayBuffer> | undefined>((answered) => {
      const id = Math.random().toString(36);
      const receive = (reply: { id: string }, buffers: DataView[]) => {
        if (reply.id !== id) return;
        model.off("msg:custom", receive);
        answered(buffers[0] as DataView<ArrayBuffer> | undefined);
      };
      model.on("msg:custom", receive);
      model.send({ id, ...request });
    });
}
