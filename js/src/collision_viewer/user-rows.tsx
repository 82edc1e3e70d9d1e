// Makes the rows of the collision figure pressable, by pointer and by keyboard.
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Plot } from "../shared/charts/plot";
import type { UserRow } from "../shared/kernel/payloads";

type Props = { plot: Plot; isOpen(row: UserRow): boolean; onOpen(row: UserRow): void };

export function UserRows({ plot, isOpen, onOpen }: Props) {
  const overlay = useRef<HTMLDivElement>(null);
  const rows = plot.spec.usermeta?.rows ?? [];
  const box = plot.view.container() as HTMLElement;
  const frame = box.getBoundingClientRect();
  const bands = [...box.querySelectorAll(".rows_marks path")].map((band) =>
    band.getBoundingClientRect(),
  );

  // The buttons let the pointer through, so that the boxes under them keep their tooltips.
  useLayoutEffect(() => {
    const press = ({ clientX: x, clientY: y }: MouseEvent) => {
      for (const button of overlay.current?.querySelectorAll("button") ?? []) {
        const { left, right, top, bottom } = button.getBoundingClientRect();
        if (left <= x && x < right && top <= y && y < bottom) button.click();
      }
    };
    box.addEventListener("click", press);
    return () => box.removeEventListener("click", press);
  }, [box]);

  return (
    <div class="sl-overlay sl-user-rows" ref={overlay}>
      {bands.slice(0, rows.length).map(({ left, top, width, height }, index) => (
        <button
          key={index}
          type="button"
          aria-label={`History of user ${rows[index].row} in ${rows[index].series}`}
          aria-pressed={isOpen(rows[index])}
          onClick={() => onOpen(rows[index])}
          style={{
            left: `${left - frame.left}px`,
            top: `${top - frame.top}px`,
            width: `${width}px`,
            height: `${height}px`,
          }}
        />
      ))}
    </div>
  );
}
