# What `tt-serve` offers. Requests are checked against these schemas. An error quotes a field's
# `x-expected`.
openapi: 3.1.0
info:
  title: tt-serve
  summary: Corrects text, and decodes trees, with a tt-keras model.
  version: "1"
paths:
  /correct:
    post:
      operationId: correct
      summary: Corrects a text, or a batch of them. It needs a model with a front end.
      parameters:
        - name: filename
          in: query
          description: With a plain body, the name of the text's file.
          schema: {type: string}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/CorrectRequest"}
          text/plain:
            schema: {type: string}
      responses:
        "200":
          description: A correction for `text`, or for `texts` one for each, in order.
          content:
            application/json:
              schema:
                oneOf:
                  - $ref: "#/components/schemas/Correction"
                  - type: object
                    required: [results]
                    properties:
                      results: {type: array, items: {$ref: "#/components/schemas/Correction"}}
        default: {$ref: "#/components/responses/Error"}
  /decode:
    post:
      operationId: decode
      summary: Decodes a batch of bracketed trees. One that cannot be read gets a status.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/DecodeRequest"}
      responses:
        "200":
          description: A result for each tree, in order.
          content:
            application/json:
              schema:
                type: object
                required: [results]
                properties:
                  results: {type: array, items: {$ref: "#/components/schemas/Decoded"}}
        default: {$ref: "#/components/responses/Error"}
  /health:
    get:
      operationId: health
      summary: Checks that the model answers.
      responses:
        "200":
          description: It does. The front end of a model of plain trees is `none`.
          content:
            application/json:
              schema:
                type: object
                required: [status, front_end]
                properties:
                  status: {const: ok}
                  front_end: {type: string}
        default: {$ref: "#/components/responses/Error"}
  /metrics:
    get:
      operationId: metrics
      summary: Gives counts and latencies for Prometheus.
      responses:
        "200":
          description: The metrics, in Prometheus's text format.
          content:
            text/plain:
              schema: {type: string}
  /openapi.json:
    get:
      operationId: openapi
      summary: Gives this description.
      responses:
        "200":
          description: This description.
          content:
            application/json:
              schema: {type: object}
components:
  responses:
    Error:
      description: 400 for a bad request, 413 for one that is too large, or 502 if the model's server fails.
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error: {type: string}
  schemas:
    CorrectRequest:
      type: object
      x-expected: 'JSON with either "text" or "texts", as in {"text": "..."}, or Content-Type: text/plain'
      oneOf:
        - required: [text]
        - required: [texts]
      additionalProperties: false
      properties:
        text: {type: string, x-expected: a string}
        filename:
          description: With `text`. Its extension may say which dialect the text is in.
          type: [string, "null"]
          x-expected: a string
        texts: &strings
          type: array
          items: {type: string}
          x-expected: a list of strings
        filenames:
          description: With `texts`, one for each.
          type: array
          items: {type: [string, "null"]}
          x-expected: a list of strings
        min_confidence: &min_confidence
          description: The threshold for an edit, in the place of the model's own.
          type: [number, "null"]
          minimum: 0
          maximum: 1
          x-expected: a number from 0 to 1
        suggestions:
          description: Whether to apply the suggestions too.
          type: [boolean, "null"]
          x-expected: true or false
        n_best: &n_best
          description: The most candidates to give for each tree or finding. The beam limits them too.
          type: integer
          minimum: 1
          default: 1
          x-expected: a whole number of 1 or more
    DecodeRequest:
      type: object
      x-expected: 'JSON such as {"trees": ["(S a b)"]}'
      required: [trees]
      additionalProperties: false
      properties:
        trees: *strings
        min_confidence: *min_confidence
        n_best: *n_best
    Decoded:
      type: object
      required: [status, hypotheses]
      properties:
        status:
          enum: [ok, empty, malformed, too_large, length_limit, no_leaves]
        hypotheses:
          description: Distinct trees, with the answer first.
          type: array
          items:
            type: object
            required: [tree, score, confidence]
            properties:
              tree: {type: string}
              score: {type: number, description: "A log-probability, or -1e9 if it was not rated."}
              confidence: {type: number}
    Correction:
      type: object
      required: [text, edits, notes, findings]
      properties:
        text: {type: string, description: The text with `edits` made.}
        edits: {$ref: "#/components/schemas/Edits"}
        notes:
          type: array
          items:
            type: object
            required: [line, kind, message]
            properties:
              line: {type: integer}
              kind: {type: string}
              message: {type: string}
        findings: {type: array, items: {$ref: "#/components/schemas/Finding"}}
    Finding:
      type: object
      required: [rule, message, line, column, confidence, name, applicability, edits]
      properties:
        rule: {type: string}
        message: {type: string}
        line: {type: integer}
        column: {type: integer}
        confidence: {type: number}
        name: {type: string, description: That of its function.}
        applicability: {enum: [fix, suggestion]}
        unproved: {type: [string, "null"], description: "For a suggestion, what we cannot tell."}
        verdict: {type: [string, "null"]}
        edits: {$ref: "#/components/schemas/Edits"}
        alternatives:
          description: With `n_best` above 1, other repairs in the place of this one, likeliest first.
          type: array
          items:
            type: object
            required: [rule, message, confidence, edits]
            properties:
              rule: {type: string}
              message: {type: string}
              confidence: {type: number}
              edits: {$ref: "#/components/schemas/Edits"}
    Edits:
      description: Each replaces a range of characters in the text that was sent.
      type: array
      items:
        type: object
        required: [start, end, replacement]
        properties:
          start: {type: integer}
          end: {type: integer}
          replacement: {type: string}
          confidence: {type: [number, "null"]}
