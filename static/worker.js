// Starts the wasm module that this Web Worker is named after. Trunk's own shim would leave the page
// waiting for ever if the download failed.
importScripts(`${self.name}.js`);
wasm_bindgen({ module_or_path: `${self.name}_bg.wasm` }).catch(reportError);
