export function Code({ code, open }: { code: string; open?: boolean }) {
  return (
    <details open={open}>
      <summary>The Python lines that rebuild these splits</summary>
      <pre class="sl-code">{code}</pre>
    </details>
  );
}
