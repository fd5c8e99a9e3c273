// clkit's figures in a dark theme. clkit/viz/theming.py leaves the pixels that show data opaque, and
// gives paper and ink an alpha of 15/16. This filter darkens only those, so "bright" stays bright.

import type { IRenderMimeRegistry } from "@jupyterlab/rendermime";

// The matrix reverses lightness and keeps hue: it takes 1.86 times the luminance from each colour,
// which turns white into the #111 of JupyterLab's dark theme.
const FILTER = `<svg width="0" height="0" style="position:absolute" aria-hidden="true">
<filter id="clkit-dark" color-interpolation-filters="sRGB" x="0" y="0" width="1" height="1">
  <feColorMatrix result="dark" values="
     0.44 -1.10 -0.20 0 0.927
    -0.56 -0.10 -0.20 0 0.927
    -0.56 -1.10  0.80 0 0.927
     0     0     0    2 0"/>
  <feComponentTransfer in="SourceGraphic">
    <feFuncA type="linear" slope="16" intercept="-15"/>
  </feComponentTransfer>
  <feComposite in2="dark"/>
</filter></svg>`;

export function themeFigures(registry: IRenderMimeRegistry) {
  document.body.insertAdjacentHTML("beforeend", FILTER);
  const usual = registry.getFactory("image/png");
  if (!usual) return;
  registry.addFactory(
    {
      safe: usual.safe,
      mimeTypes: ["image/png"],
      createRenderer(options) {
        const renderer = usual.createRenderer(options);
        const render = renderer.renderModel.bind(renderer);
        renderer.renderModel = (model) => {
          const about = model.metadata["image/png"] as { clkit_themed?: boolean } | undefined;
          renderer.toggleClass("clkit-themed", Boolean(about?.clkit_themed));
          return render(model);
        };
        return renderer;
      },
    },
    registry.getRank("image/png"),
  );
}
