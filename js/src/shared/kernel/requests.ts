// Asking the kernel for a file or a text, so that it is the very one that Python would write.
import { useContext, useEffect } from "preact/hooks";
import { isLive, Model, onKernelChange } from "./model";

/** The answer is missing if the kernel failed or has gone; the view then says so. */
export function useRequest() {
  const model = useContext(Model);
  return (request: object) =>
    new Promise<DataView<ArrayBuffer> | undefined>((answered) => {
      if (!isLive(model)) return answered(undefined);
      const id = Math.random().toString(36);
      const end = (answer?: DataView) => {
        model.off("msg:custom", receive);
        stopListening();
        answered(answer as DataView<ArrayBuffer> | undefined);
      };
      const receive = (reply: { id: string }, buffers: DataView[]) => {
        if (reply.id === id) end(buffers[0]);
      };
      const stopListening = onKernelChange(model, () => end());
      model.on("msg:custom", receive);
      model.send({ id, ...request });
    });
}

const POLL_MILLISECONDS = 1000;

/** Jupyter passes on what the kernel's threads send. marimo does not, so elsewhere the view asks. */
export function usePolling(isWorking: boolean) {
  const request = useRequest();
  useEffect(() => {
    if (!isWorking || document.body.dataset.jpThemeName) return;
    let isOver = false;
    const poll = (): unknown =>
      isOver || request({ poll: true }).then(() => setTimeout(poll, POLL_MILLISECONDS));
    setTimeout(poll, POLL_MILLISECONDS);
    return () => {
      isOver = true;
    };
  }, [isWorking]);
}
