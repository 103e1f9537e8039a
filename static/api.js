SwaggerUIBundle({
  dom_id: "#reference",
  spec: JSON.parse(document.getElementById("schema").textContent),
  defaultModelsExpandDepth: -1,
  // The default sends the schema to an outside service.
  validatorUrl: null,
});
