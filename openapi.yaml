openapi: 3.1.0
info:
  title: cornerd
  version: 1.1.0
  summary: Corners, descriptors and matches from JPEG, PNG and PGM images.
  description: |
    An image is decoded, mapped to its range, turned upright, filtered, equalized, undistorted and
    upsampled, in that order, and then searched. Sizes and coordinates refer to the image just
    before upsampling: x runs right, y runs down, and pixel centres lie at whole numbers.

    A reply's body depends on the request alone. Unknown and repeated parameters are refused.
    Values may have spaces around them and any letter case, and booleans may be 1 or 0.
    Every reply has an X-Request-Id header, which repeats the request's if it had one.
    A body with a compressing Content-Encoding is a 415. Web pages from other origins may call only
    a server whose --cors-origin names them.
servers:
  - url: /
security:
  - {}
  - apiKey: []

paths:
  /v1/features:
    post:
      operationId: features
      summary: Find and describe the corners of an image
      parameters:
        - $ref: "#/components/parameters/detector"
        - $ref: "#/components/parameters/descriptor"
        - $ref: "#/components/parameters/max_corners"
        - $ref: "#/components/parameters/descriptor_bytes"
        - $ref: "#/components/parameters/quality"
        - $ref: "#/components/parameters/min_distance"
        - $ref: "#/components/parameters/block_size"
        - $ref: "#/components/parameters/harris_k"
        - $ref: "#/components/parameters/fast_threshold"
        - $ref: "#/components/parameters/levels"
        - $ref: "#/components/parameters/scale_factor"
        - $ref: "#/components/parameters/first_octave"
        - $ref: "#/components/parameters/pooling"
        - $ref: "#/components/parameters/subpixel"
        - $ref: "#/components/parameters/grid"
        - $ref: "#/components/parameters/roi"
        - $ref: "#/components/parameters/orientation"
        - $ref: "#/components/parameters/range"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/equalize"
        - $ref: "#/components/parameters/clip_limit"
        - $ref: "#/components/parameters/tiles"
        - $ref: "#/components/parameters/upsample"
        - $ref: "#/components/parameters/interpolation"
        - $ref: "#/components/parameters/camera"
        - $ref: "#/components/parameters/camera_id"
        - $ref: "#/components/parameters/view"
        - $ref: "#/components/parameters/undistort"
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/timeout_ms"
      requestBody: {$ref: "#/components/requestBodies/OneImage"}
      responses:
        "200":
          description: The corners, strongest first; with the ORB detector, level by level.
          headers:
            Server-Timing: {$ref: "#/components/headers/Server-Timing"}
            Cornerd-Warning: {$ref: "#/components/headers/Cornerd-Warning"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Features"}
            application/x-npz: {}
        4XX: {$ref: "#/components/responses/Refused"}
        5XX: {$ref: "#/components/responses/Failed"}

  /v1/batch:
    post:
      operationId: batch
      summary: Find and describe the corners of many images
      parameters:
        - $ref: "#/components/parameters/detector"
        - $ref: "#/components/parameters/descriptor"
        - $ref: "#/components/parameters/max_corners"
        - $ref: "#/components/parameters/descriptor_bytes"
        - $ref: "#/components/parameters/quality"
        - $ref: "#/components/parameters/min_distance"
        - $ref: "#/components/parameters/block_size"
        - $ref: "#/components/parameters/harris_k"
        - $ref: "#/components/parameters/fast_threshold"
        - $ref: "#/components/parameters/levels"
        - $ref: "#/components/parameters/scale_factor"
        - $ref: "#/components/parameters/first_octave"
        - $ref: "#/components/parameters/pooling"
        - $ref: "#/components/parameters/subpixel"
        - $ref: "#/components/parameters/grid"
        - $ref: "#/components/parameters/roi"
        - $ref: "#/components/parameters/orientation"
        - $ref: "#/components/parameters/range"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/equalize"
        - $ref: "#/components/parameters/clip_limit"
        - $ref: "#/components/parameters/tiles"
        - $ref: "#/components/parameters/upsample"
        - $ref: "#/components/parameters/interpolation"
        - $ref: "#/components/parameters/camera"
        - $ref: "#/components/parameters/camera_id"
        - $ref: "#/components/parameters/view"
        - $ref: "#/components/parameters/undistort"
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/timeout_ms"
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [image]
              additionalProperties: false
              properties:
                image: {type: array, minItems: 1, items: {$ref: "#/components/schemas/Image"}}
                camera: {$ref: "#/components/schemas/Calibration"}
      responses:
        "200":
          description: A result for each image, in order. A bad image gets an error of its own.
          headers:
            Server-Timing: {$ref: "#/components/headers/Server-Timing"}
            Cornerd-Warning: {$ref: "#/components/headers/Cornerd-Warning"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Batch"}
            application/x-npz: {}
        4XX: {$ref: "#/components/responses/Refused"}
        5XX: {$ref: "#/components/responses/Failed"}

  /v1/image:
    post:
      operationId: image
      summary: Get the picture that the detector would see
      parameters:
        - $ref: "#/components/parameters/detector"
        - $ref: "#/components/parameters/descriptor"
        - $ref: "#/components/parameters/max_corners"
        - $ref: "#/components/parameters/descriptor_bytes"
        - $ref: "#/components/parameters/quality"
        - $ref: "#/components/parameters/min_distance"
        - $ref: "#/components/parameters/block_size"
        - $ref: "#/components/parameters/harris_k"
        - $ref: "#/components/parameters/fast_threshold"
        - $ref: "#/components/parameters/levels"
        - $ref: "#/components/parameters/scale_factor"
        - $ref: "#/components/parameters/first_octave"
        - $ref: "#/components/parameters/pooling"
        - $ref: "#/components/parameters/subpixel"
        - $ref: "#/components/parameters/grid"
        - $ref: "#/components/parameters/roi"
        - $ref: "#/components/parameters/orientation"
        - $ref: "#/components/parameters/range"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/equalize"
        - $ref: "#/components/parameters/clip_limit"
        - $ref: "#/components/parameters/tiles"
        - $ref: "#/components/parameters/upsample"
        - $ref: "#/components/parameters/interpolation"
        - $ref: "#/components/parameters/camera"
        - $ref: "#/components/parameters/camera_id"
        - $ref: "#/components/parameters/view"
        - $ref: "#/components/parameters/undistort"
        - $ref: "#/components/parameters/picture_format"
        - $ref: "#/components/parameters/color"
        - $ref: "#/components/parameters/draw"
        - $ref: "#/components/parameters/timeout_ms"
      requestBody: {$ref: "#/components/requestBodies/OneImage"}
      responses:
        "200":
          description: The picture, grey unless `color` or `filter` is given.
          headers:
            Server-Timing: {$ref: "#/components/headers/Server-Timing"}
            Cornerd-Warning: {$ref: "#/components/headers/Cornerd-Warning"}
          content:
            image/png: {}
            image/jpeg: {}
            image/x-portable-anymap: {}
            application/octet-stream: {schema: {$ref: "#/components/schemas/File"}}
        4XX: {$ref: "#/components/responses/Refused"}
        5XX: {$ref: "#/components/responses/Failed"}

  /v1/dense:
    post:
      operationId: dense
      summary: Describe every pixel with BRIEF
      parameters:
        - $ref: "#/components/parameters/descriptor_bytes"
        - $ref: "#/components/parameters/stride"
        - $ref: "#/components/parameters/orientation"
        - $ref: "#/components/parameters/range"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/equalize"
        - $ref: "#/components/parameters/clip_limit"
        - $ref: "#/components/parameters/tiles"
        - $ref: "#/components/parameters/camera"
        - $ref: "#/components/parameters/camera_id"
        - $ref: "#/components/parameters/view"
        - $ref: "#/components/parameters/undistort"
        - $ref: "#/components/parameters/timeout_ms"
      requestBody:
        required: true
        content:
          application/octet-stream:
            schema: {$ref: "#/components/schemas/Image"}
          multipart/form-data:
            schema:
              type: object
              required: [image]
              additionalProperties: false
              properties:
                image: {$ref: "#/components/schemas/Image"}
                camera: {$ref: "#/components/schemas/Calibration"}
      responses:
        "200":
          description: >-
            A numpy array of uint8, of shape (ceil(height / stride), ceil(width / stride),
            descriptor_bytes). Pixels too near the edge have zeros.
          headers:
            Server-Timing: {$ref: "#/components/headers/Server-Timing"}
            Cornerd-Warning: {$ref: "#/components/headers/Cornerd-Warning"}
          content:
            application/x-npy: {}
            application/octet-stream: {schema: {$ref: "#/components/schemas/File"}}
        4XX: {$ref: "#/components/responses/Refused"}
        5XX: {$ref: "#/components/responses/Failed"}

  /v1/match:
    post:
      operationId: match
      summary: Match two images, and perhaps fit a model
      parameters:
        - $ref: "#/components/parameters/pair_detector"
        - $ref: "#/components/parameters/pair_descriptor"
        - $ref: "#/components/parameters/pair_max_corners"
        - $ref: "#/components/parameters/descriptor_bytes"
        - $ref: "#/components/parameters/quality"
        - $ref: "#/components/parameters/min_distance"
        - $ref: "#/components/parameters/block_size"
        - $ref: "#/components/parameters/harris_k"
        - $ref: "#/components/parameters/fast_threshold"
        - $ref: "#/components/parameters/levels"
        - $ref: "#/components/parameters/scale_factor"
        - $ref: "#/components/parameters/first_octave"
        - $ref: "#/components/parameters/pooling"
        - $ref: "#/components/parameters/subpixel"
        - $ref: "#/components/parameters/grid"
        - $ref: "#/components/parameters/roi"
        - $ref: "#/components/parameters/orientation"
        - $ref: "#/components/parameters/range"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/equalize"
        - $ref: "#/components/parameters/clip_limit"
        - $ref: "#/components/parameters/tiles"
        - $ref: "#/components/parameters/upsample"
        - $ref: "#/components/parameters/interpolation"
        - $ref: "#/components/parameters/camera"
        - $ref: "#/components/parameters/camera_id"
        - $ref: "#/components/parameters/view"
        - $ref: "#/components/parameters/undistort"
        - $ref: "#/components/parameters/ratio"
        - $ref: "#/components/parameters/cross_check"
        - $ref: "#/components/parameters/model"
        - $ref: "#/components/parameters/inlier_px"
        - $ref: "#/components/parameters/guided"
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/timeout_ms"
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [a, b]
              additionalProperties: false
              properties:
                a: {$ref: "#/components/schemas/Side"}
                b: {$ref: "#/components/schemas/Side"}
                camera: {$ref: "#/components/schemas/Calibration"}
      responses:
        "200":
          description: Both sides' features and their matches.
          headers:
            Server-Timing: {$ref: "#/components/headers/Server-Timing"}
            Cornerd-Warning: {$ref: "#/components/headers/Cornerd-Warning"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Match"}
            application/x-npz: {}
        4XX: {$ref: "#/components/responses/Refused"}
        5XX: {$ref: "#/components/responses/Failed"}

  /v1/pairs:
    post:
      operationId: pairs
      summary: Match many images with each other, and perhaps fit a model to each pair
      parameters:
        - $ref: "#/components/parameters/pair_detector"
        - $ref: "#/components/parameters/pair_descriptor"
        - $ref: "#/components/parameters/pair_max_corners"
        - $ref: "#/components/parameters/descriptor_bytes"
        - $ref: "#/components/parameters/quality"
        - $ref: "#/components/parameters/min_distance"
        - $ref: "#/components/parameters/block_size"
        - $ref: "#/components/parameters/harris_k"
        - $ref: "#/components/parameters/fast_threshold"
        - $ref: "#/components/parameters/levels"
        - $ref: "#/components/parameters/scale_factor"
        - $ref: "#/components/parameters/first_octave"
        - $ref: "#/components/parameters/pooling"
        - $ref: "#/components/parameters/subpixel"
        - $ref: "#/components/parameters/grid"
        - $ref: "#/components/parameters/roi"
        - $ref: "#/components/parameters/orientation"
        - $ref: "#/components/parameters/range"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/equalize"
        - $ref: "#/components/parameters/clip_limit"
        - $ref: "#/components/parameters/tiles"
        - $ref: "#/components/parameters/upsample"
        - $ref: "#/components/parameters/interpolation"
        - $ref: "#/components/parameters/camera"
        - $ref: "#/components/parameters/camera_id"
        - $ref: "#/components/parameters/view"
        - $ref: "#/components/parameters/undistort"
        - $ref: "#/components/parameters/ratio"
        - $ref: "#/components/parameters/cross_check"
        - $ref: "#/components/parameters/model"
        - $ref: "#/components/parameters/inlier_px"
        - $ref: "#/components/parameters/guided"
        - $ref: "#/components/parameters/neighbors"
        - $ref: "#/components/parameters/match_neighbors"
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/timeout_ms"
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [image]
              additionalProperties: false
              properties:
                image: {type: array, minItems: 1, items: {$ref: "#/components/schemas/Side"}}
                pairs:
                  type: string
                  format: binary
                  description: >-
                    The pairs to match, by the images' positions: JSON such as `[[0, 1], [0, 2]]`,
                    or .npy. Without this and `neighbors`, every pair is matched.
                camera:
                  type: array
                  items: {type: string, format: binary}
                  description: As on the other routes, or for an essential matrix one for each image.
      responses:
        "200":
          description: Each image's features, and each pair's matches.
          headers:
            Server-Timing: {$ref: "#/components/headers/Server-Timing"}
            Cornerd-Warning: {$ref: "#/components/headers/Cornerd-Warning"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Pairs"}
            application/x-npz: {}
        4XX: {$ref: "#/components/responses/Refused"}
        5XX: {$ref: "#/components/responses/Failed"}

  /v1/stereo:
    post:
      operationId: stereo
      summary: Rectify and match a stereo pair, and get depth
      description: >-
        It takes `left` and `right`, or one `image` that holds them side by side. Depth needs a rig,
        as `camera` parts or the `camera` parameter. Lookup maps for both sides only rectify, and
        with neither the pair counts as rectified.
      parameters:
        - $ref: "#/components/parameters/pair_detector"
        - $ref: "#/components/parameters/pair_descriptor"
        - $ref: "#/components/parameters/pair_max_corners"
        - $ref: "#/components/parameters/descriptor_bytes"
        - $ref: "#/components/parameters/quality"
        - $ref: "#/components/parameters/min_distance"
        - $ref: "#/components/parameters/block_size"
        - $ref: "#/components/parameters/harris_k"
        - $ref: "#/components/parameters/fast_threshold"
        - $ref: "#/components/parameters/levels"
        - $ref: "#/components/parameters/scale_factor"
        - $ref: "#/components/parameters/first_octave"
        - $ref: "#/components/parameters/pooling"
        - $ref: "#/components/parameters/subpixel"
        - $ref: "#/components/parameters/grid"
        - $ref: "#/components/parameters/roi"
        - $ref: "#/components/parameters/orientation"
        - $ref: "#/components/parameters/range"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/equalize"
        - $ref: "#/components/parameters/clip_limit"
        - $ref: "#/components/parameters/tiles"
        - $ref: "#/components/parameters/upsample"
        - $ref: "#/components/parameters/interpolation"
        - $ref: "#/components/parameters/camera"
        - $ref: "#/components/parameters/camera_id"
        - $ref: "#/components/parameters/stereo_undistort"
        - $ref: "#/components/parameters/ratio"
        - $ref: "#/components/parameters/cross_check"
        - $ref: "#/components/parameters/band_px"
        - $ref: "#/components/parameters/min_disparity"
        - $ref: "#/components/parameters/max_disparity"
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/timeout_ms"
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              description: Send either `left` and `right`, or `image` with both side by side.
              minProperties: 1
              dependentRequired: {left: [right], right: [left]}
              additionalProperties: false
              properties:
                left: {$ref: "#/components/schemas/Image"}
                right: {$ref: "#/components/schemas/Image"}
                image: {$ref: "#/components/schemas/Image"}
                mask: {$ref: "#/components/schemas/Image"}
                camera: {$ref: "#/components/schemas/Calibration"}
                left_map: {$ref: "#/components/schemas/Calibration"}
                right_map: {$ref: "#/components/schemas/Calibration"}
      responses:
        "200":
          description: Both rectified views' features, their matches and the depth of each.
          headers:
            Server-Timing: {$ref: "#/components/headers/Server-Timing"}
            Cornerd-Warning: {$ref: "#/components/headers/Cornerd-Warning"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Stereo"}
            application/x-npz: {}
        4XX: {$ref: "#/components/responses/Refused"}
        5XX: {$ref: "#/components/responses/Failed"}

  /v1/disparity:
    post:
      operationId: disparity
      summary: Find a disparity or a depth for every pixel of a stereo pair
      description: >-
        It takes the images and calibrations of `/v1/stereo`. Without a calibration the pair counts
        as rectified.
      parameters:
        - $ref: "#/components/parameters/disparities"
        - $ref: "#/components/parameters/min_disparity"
        - $ref: "#/components/parameters/fill"
        - $ref: "#/components/parameters/output"
        - $ref: "#/components/parameters/disparity_format"
        - $ref: "#/components/parameters/scale"
        - $ref: "#/components/parameters/orientation"
        - $ref: "#/components/parameters/range"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/equalize"
        - $ref: "#/components/parameters/clip_limit"
        - $ref: "#/components/parameters/tiles"
        - $ref: "#/components/parameters/camera"
        - $ref: "#/components/parameters/camera_id"
        - $ref: "#/components/parameters/timeout_ms"
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              description: Send either `left` and `right`, or `image` with both side by side.
              minProperties: 1
              dependentRequired: {left: [right], right: [left]}
              additionalProperties: false
              properties:
                left: {$ref: "#/components/schemas/Image"}
                right: {$ref: "#/components/schemas/Image"}
                image: {$ref: "#/components/schemas/Image"}
                camera: {$ref: "#/components/schemas/Calibration"}
                left_map: {$ref: "#/components/schemas/Calibration"}
                right_map: {$ref: "#/components/schemas/Calibration"}
      responses:
        "200":
          description: >-
            A numpy array of float32 with the shape of the rectified left view, NaN where the value
            is unknown; or the file that `format` asks for.
          headers:
            Server-Timing: {$ref: "#/components/headers/Server-Timing"}
            Cornerd-Warning: {$ref: "#/components/headers/Cornerd-Warning"}
          content:
            application/x-npy: {}
            image/png: {}
            application/x-ply: {}
            application/octet-stream: {schema: {$ref: "#/components/schemas/File"}}
        4XX: {$ref: "#/components/responses/Refused"}
        5XX: {$ref: "#/components/responses/Failed"}

  /v1/track:
    post:
      operationId: track
      summary: Follow points from one frame to the next
      description: >-
        Pyramidal Lucas-Kanade, which a change of gain and offset does not disturb. Without `points`
        it follows the corners of `a`. All frames must have one size.
      parameters:
        - $ref: "#/components/parameters/track_detector"
        - $ref: "#/components/parameters/max_corners"
        - $ref: "#/components/parameters/quality"
        - $ref: "#/components/parameters/min_distance"
        - $ref: "#/components/parameters/block_size"
        - $ref: "#/components/parameters/harris_k"
        - $ref: "#/components/parameters/fast_threshold"
        - $ref: "#/components/parameters/subpixel"
        - $ref: "#/components/parameters/grid"
        - $ref: "#/components/parameters/roi"
        - $ref: "#/components/parameters/orientation"
        - $ref: "#/components/parameters/range"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/equalize"
        - $ref: "#/components/parameters/clip_limit"
        - $ref: "#/components/parameters/tiles"
        - $ref: "#/components/parameters/camera"
        - $ref: "#/components/parameters/camera_id"
        - $ref: "#/components/parameters/view"
        - $ref: "#/components/parameters/undistort"
        - $ref: "#/components/parameters/window"
        - $ref: "#/components/parameters/track_levels"
        - $ref: "#/components/parameters/back_px"
        - $ref: "#/components/parameters/refill"
        - $ref: "#/components/parameters/thin"
        - $ref: "#/components/parameters/track_band_px"
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/timeout_ms"
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [a, b]
              additionalProperties: false
              properties:
                a: {$ref: "#/components/schemas/Image"}
                b: {$ref: "#/components/schemas/Image"}
                points:
                  $ref: "#/components/schemas/PointList"
                  description: Points in `a`.
                guesses:
                  $ref: "#/components/schemas/PointList"
                  description: For each of `points`, where to start looking in `b`, or null.
                right:
                  $ref: "#/components/schemas/Image"
                  description: >-
                    The partner of `b` in a stereo pair, for disparities. With no calibration the
                    pair counts as rectified; a calibration must be a rig's.
                mask:
                  $ref: "#/components/schemas/Image"
                  description: Corners are sought only where it is not zero.
                camera: {$ref: "#/components/schemas/Calibration"}
      responses:
        "200":
          description: Where each point went, and any new corners.
          headers:
            Server-Timing: {$ref: "#/components/headers/Server-Timing"}
            Cornerd-Warning: {$ref: "#/components/headers/Cornerd-Warning"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Flow"}
            application/x-npz: {}
        4XX: {$ref: "#/components/responses/Refused"}
        5XX: {$ref: "#/components/responses/Failed"}

  /v1/camera:
    post:
      operationId: camera
      summary: Read one camera from a calibration
      parameters:
        - $ref: "#/components/parameters/camera"
        - $ref: "#/components/parameters/camera_id"
        - $ref: "#/components/parameters/timeout_ms"
      requestBody:
        description: Empty if the `camera` parameter names the calibration.
        content:
          application/octet-stream:
            schema: {type: string, format: binary}
          multipart/form-data:
            schema:
              type: object
              additionalProperties: false
              properties:
                camera: {$ref: "#/components/schemas/Calibration"}
      responses:
        "200":
          description: The camera, in OpenCV's terms, whichever tool wrote the file.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Camera"}
        4XX: {$ref: "#/components/responses/Refused"}
        5XX: {$ref: "#/components/responses/Failed"}

  /v1/info:
    get:
      operationId: info
      summary: Get the server's version, back end, limits and cameras
      responses:
        "200":
          description: What this server is and allows.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Info"}
        4XX: {$ref: "#/components/responses/Refused"}

  /v1/options:
    get:
      operationId: options
      summary: List each route's parameters, and what each detector changes in them
      security: []
      responses:
        "200":
          description: The table that the server reads every query by.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Options"}
        4XX: {$ref: "#/components/responses/Refused"}

  /healthz:
    get:
      operationId: health
      summary: Ask whether the process is sound
      security: []
      responses:
        "200": {description: It is.}
        "503": {$ref: "#/components/responses/Failed"}

  /readyz:
    get:
      operationId: readiness
      summary: Ask whether the server wants requests
      security: []
      responses:
        "200": {description: It does.}
        "503": {$ref: "#/components/responses/Failed"}

  /metrics:
    get:
      operationId: metrics
      summary: Get metrics for Prometheus
      security: []
      responses:
        "200":
          description: Prometheus's text format, version 0.0.4.
          content:
            text/plain: {schema: {type: string}}

  /openapi.yaml:
    get:
      operationId: specification
      summary: Get this document
      security: []
      responses:
        "200":
          description: This document.
          content:
            application/yaml: {}
            application/octet-stream: {schema: {$ref: "#/components/schemas/File"}}

  /openapi.json:
    get:
      operationId: specification_json
      summary: Get this document as JSON
      security: []
      responses:
        "200":
          description: This document.
          content:
            application/json:
              schema: {type: object}

  /api:
    get:
      operationId: reference
      summary: Read this document in a browser
      security: []
      responses:
        "200":
          description: A page with every route and schema.
          content:
            text/html: {schema: {type: string}}

  /:
    get:
      operationId: playground
      summary: Try the service in a browser
      security: []
      responses:
        "200":
          description: The playground.
          content:
            text/html: {schema: {type: string}}

components:
  securitySchemes:
    apiKey:
      type: http
      scheme: bearer
      description: Needed on /v1/ if the server runs with `--api-key-file`.

  parameters:
    detector:
      name: detector
      in: query
      description: >-
        `orb` and `sift` work at several scales. A parameter that the detector does not use is
        checked, then ignored.
      schema: {type: string, enum: [shi-tomasi, harris, fast, orb, sift], default: shi-tomasi}
    track_detector:
      name: detector
      in: query
      description: For the corners of `a`, and for refilling.
      schema: {type: string, enum: [shi-tomasi, harris, fast], default: shi-tomasi}
    pair_detector:
      name: detector
      in: query
      description: As for /v1/features, with another default.
      schema: {type: string, enum: [shi-tomasi, harris, fast, orb, sift], default: orb}
    descriptor:
      name: descriptor
      in: query
      description: >-
        By default `orb` with the ORB detector, which refuses `brief`, `sift` with the SIFT
        detector, and otherwise `brief`. `sift` goes with that detector alone, and implies it.
      schema: {type: string, enum: [brief, orb, sift, none]}
    pair_descriptor:
      name: descriptor
      in: query
      description: As for /v1/features, but there must be one.
      schema: {type: string, enum: [brief, orb, sift]}
    descriptor_bytes:
      name: descriptor_bytes
      in: query
      description: The length of a BRIEF descriptor. ORB always has 32 bytes, and SIFT 128.
      schema: {type: integer, enum: [16, 32, 64], default: 32}
    max_corners:
      name: max_corners
      in: query
      description: The most corners in an image. With `sift` the default is 8192.
      schema: {type: integer, minimum: 1, maximum: 100000, default: 1000}
    pair_max_corners:
      name: max_corners
      in: query
      description: The most corners in each image. With `sift` the default is 8192.
      schema: {type: integer, minimum: 1, maximum: 100000, default: 2000}
    quality:
      name: quality
      in: query
      description: A Shi-Tomasi or Harris corner must score above this share of the best score.
      schema: {type: number, exclusiveMinimum: 0, maximum: 1, default: 0.01}
    min_distance:
      name: min_distance
      in: query
      description: >-
        The least distance between corners, by default 10, or 0 for `fast` and `orb`. ORB applies it
        within each level, in that level's pixels. SIFT ignores it.
      schema: {type: number, minimum: 0, maximum: 1000}
    block_size:
      name: block_size
      in: query
      description: The side of the window for Shi-Tomasi and Harris scores.
      schema: {type: integer, minimum: 2, maximum: 31, default: 3}
    harris_k:
      name: harris_k
      in: query
      description: The weight of the squared trace in the Harris score.
      schema: {type: number, minimum: 0, maximum: 0.25, default: 0.04}
    fast_threshold:
      name: fast_threshold
      in: query
      description: How many grey levels FAST's ring must differ by, also in ORB.
      schema: {type: integer, minimum: 0, maximum: 254, default: 20}
    levels:
      name: levels
      in: query
      description: The number of levels in ORB's pyramid.
      schema: {type: integer, minimum: 1, maximum: 16, default: 8}
    scale_factor:
      name: scale_factor
      in: query
      description: The ratio between the sizes of neighbouring levels.
      schema: {type: number, minimum: 1.05, maximum: 2, default: 1.2}
    first_octave:
      name: first_octave
      in: query
      description: >-
        SIFT starts on the image doubled (-1), as it is (0), or halved this many times. `auto` is
        the lowest at which the longer side has at most 6,400 pixels.
      schema: {type: string, enum: [auto, "-1", "0", "1", "2", "3", "4"], default: auto}
    pooling:
      name: pooling
      in: query
      description: >-
        A SIFT descriptor pools three sizes of patch, which finds more matches. Turn it off to match
        against the SIFT features of other programs.
      schema: {type: boolean, default: true}
    subpixel:
      name: subpixel
      in: query
      description: >-
        Refines positions to a fraction of a pixel. Descriptors stay those of the whole pixel.
      schema: {type: boolean, default: false}
    grid:
      name: grid
      in: query
      description: >-
        Columns and rows, each from 1 to 64, as in `8x6`. The cells take turns to give their best
        corner, which spreads the corners.
      schema: {type: string, pattern: "^(none|[0-9]+x[0-9]+)$", examples: [8x6]}
    roi:
      name: roi
      in: query
      description: >-
        Corners lie only in this rectangle, given as `x,y,width,height`. It may reach past the
        image.
      schema: {type: string, pattern: "^(none|-?[0-9]+,-?[0-9]+,[0-9]+,[0-9]+)$", examples: ["20,20,200,100"]}
    orientation:
      name: orientation
      in: query
      description: >-
        With `exif` the image is turned upright, as viewers show it. `stored` ignores the tag.
      schema: {type: string, enum: [exif, stored], default: exif}
    range:
      name: range
      in: query
      description: >-
        `LOW,HIGH` maps these stored samples to 0 and 255, linearly and rounded, at any depth. Both
        are whole numbers from 0 to 65535, and LOW is the lower. `auto` takes each image's least and
        greatest. With `none`, 16-bit samples keep their high byte.
      schema:
        type: string
        pattern: "^(none|auto|[0-9]{1,5},[0-9]{1,5})$"
        default: none
        examples: [auto, "0,4095"]
    equalize:
      name: equalize
      in: query
      description: >-
        Evens out the histogram: `global` as OpenCV's equalizeHist, and `clahe` in tiles, as its
        CLAHE. A colour picture takes the brightness of the equalized grey one.
      schema: {type: string, enum: [none, global, clahe], default: none}
    clip_limit:
      name: clip_limit
      in: query
      description: >-
        For `equalize=clahe`: the most that a grey level counts for, as a multiple of the mean
        count. Lower values add less contrast and less noise. 0 sets no limit.
      schema: {type: number, minimum: 0, maximum: 1000, default: 3}
    tiles:
      name: tiles
      in: query
      description: For `equalize=clahe`. Columns and rows of tiles, each from 1 to 64.
      schema:
        type: string
        pattern: "^([1-9]|[1-5][0-9]|6[0-4])x([1-9]|[1-5][0-9]|6[0-4])$"
        default: 8x8
        examples: [1x1, 64x64]
    filter:
      name: filter
      in: query
      description: Keeps what one colour has over its opponents, before the image turns grey.
      schema: {type: string, enum: [none, red, green, blue], default: none}
    upsample:
      name: upsample
      in: query
      description: >-
        With 2, the detector sees the image doubled. Coordinates stay those of the undoubled image.
      schema: {type: integer, enum: [1, 2], default: 1}
    interpolation:
      name: interpolation
      in: query
      description: How to upsample.
      schema: {type: string, enum: [linear, nearest], default: linear}
    camera:
      name: camera
      in: query
      description: >-
        A file or folder in the server's `--cameras` folder, in place of `camera` parts. Letter case
        matters.
      schema: {type: string, minLength: 1, maxLength: 255}
    camera_id:
      name: camera_id
      in: query
      description: >-
        Picks one of a calibration's cameras by its name there, such as `cam0` or `1`. For a rig it
        is two names, the left camera's first, as in `cam0,cam2`.
      schema: {type: string, minLength: 1, maxLength: 255}
    view:
      name: view
      in: query
      description: >-
        Rectifies the image as one side of a two-camera rig, whose first camera is the left.
      schema: {type: string, enum: [left, right]}
    undistort:
      name: undistort
      in: query
      description: >-
        With `points`, corners are found in the raw image, and `undistorted` says where each lies in
        the corrected one.
      schema: {type: string, enum: [image, points], default: image}
    stereo_undistort:
      name: undistort
      in: query
      description: Stereo always rectifies the images.
      schema: {type: string, enum: [image], default: image}
    format:
      name: format
      in: query
      description: >-
        With `npz` the members come as numpy arrays, nested ones under names such as `a/corners`.
      schema: {type: string, enum: [json, npz], default: json}
    picture_format:
      name: format
      in: query
      description: The picture's file format. `pnm` is binary PGM or PPM.
      schema: {type: string, enum: [png, jpeg, pnm], default: png}
    color:
      name: color
      in: query
      description: Keeps the picture's colours. With a `filter` it always has them.
      schema: {type: boolean, default: false}
    draw:
      name: draw
      in: query
      description: Marks each corner with a ring.
      schema: {type: boolean, default: false}
    stride:
      name: stride
      in: query
      description: The step between described pixels, across and down.
      schema: {type: integer, minimum: 1, maximum: 64, default: 1}
    ratio:
      name: ratio
      in: query
      description: >-
        A match's distance must be below this share of the second nearest. 1 turns the test off.
      schema: {type: number, exclusiveMinimum: 0, maximum: 1, default: 0.8}
    cross_check:
      name: cross_check
      in: query
      description: Each corner of a match must be the other's nearest.
      schema: {type: boolean, default: true}
    model:
      name: model
      in: query
      description: >-
        The model to fit to the matches. An essential matrix needs a calibration: one for all
        images, or a camera part for each, in their order.
      schema: {type: string, enum: [none, homography, fundamental, essential], default: none}
    inlier_px:
      name: inlier_px
      in: query
      description: How far an inlier may lie from the point or line that the model gives.
      schema: {type: number, exclusiveMinimum: 0, maximum: 1000, default: 3}
    guided:
      name: guided
      in: query
      description: >-
        Match again, among the corners that the model allows. The model stays as it was fitted.
      schema: {type: boolean, default: false}
    neighbors:
      name: neighbors
      in: query
      description: Find this many of each image's likeliest partners, and match it with those.
      schema: {type: integer, minimum: 1, maximum: 1000}
    match_neighbors:
      name: match_neighbors
      in: query
      description: With false, neighbours are only reported, and only listed pairs are matched.
      schema: {type: boolean, default: true}
    band_px:
      name: band_px
      in: query
      description: How many rows apart the two corners of a match may lie.
      schema: {type: number, minimum: 0, maximum: 1000, default: 3}
    min_disparity:
      name: min_disparity
      in: query
      description: >-
        The least disparity that is searched. It defaults to the disparity at infinity, which is 0
        unless the rig's principal points differ.
      schema: {type: number, minimum: -65535, maximum: 65535}
    max_disparity:
      name: max_disparity
      in: query
      description: The greatest disparity that a match may have. By default there is none.
      schema: {type: number, minimum: -65535, maximum: 65535}
    disparities:
      name: disparities
      in: query
      description: How many whole disparities are searched, from `min_disparity` rounded down.
      schema: {type: integer, minimum: 1, maximum: 512, default: 128}
    fill:
      name: fill
      in: query
      description: Whether a hole takes the value of the farther of its two sides.
      schema: {type: boolean, default: false}
    output:
      name: output
      in: query
      description: Depth is Z in the rectified left camera and the calibration's unit. It needs a rig.
      schema: {type: string, enum: [disparity, depth], default: disparity}
    disparity_format:
      name: format
      in: query
      description: >-
        `png` has 16 bits of each value times `scale`, and 0 where that is unknown or does not fit.
        `ply` is a binary point cloud with the left view's colours, and needs a rig.
      schema: {type: string, enum: [npy, png, ply], default: npy}
    scale:
      name: scale
      in: query
      description: Of a PNG's samples. The default is 256 for disparity, and 1000 for depth.
      schema: {type: number, exclusiveMinimum: 0, maximum: 1000000}
    window:
      name: window
      in: query
      description: The side of the patch that is followed, in pixels.
      schema: {type: integer, minimum: 3, maximum: 64, default: 11}
    track_levels:
      name: levels
      in: query
      description: >-
        Of the pyramid, with the frame itself: one more than OpenCV's maxLevel. Those smaller than
        the window are left out.
      schema: {type: integer, minimum: 1, maximum: 10, default: 5}
    back_px:
      name: back_px
      in: query
      description: How closely tracking back must return to a point. 0 skips that check.
      schema: {type: number, minimum: 0, maximum: 1000, default: 1}
    refill:
      name: refill
      in: query
      description: >-
        Add corners of `b`, `min_distance` from the survivors and each other, up to `max_corners` in
        all. With a `grid`, the cells with the fewest points go first.
      schema: {type: boolean, default: false}
    thin:
      name: thin
      in: query
      description: >-
        A point that ends up over a pixel short of `min_distance` from an earlier survivor is lost.
      schema: {type: boolean, default: false}
    track_band_px:
      name: band_px
      in: query
      description: How many rectified rows from a point its place in `right` may lie.
      schema: {type: number, minimum: 0, maximum: 1000, default: 3}
    timeout_ms:
      name: timeout_ms
      in: query
      description: The deadline, counted from the end of the upload.
      schema: {type: integer, minimum: 1, maximum: 600000, default: 30000}

  headers:
    Cornerd-Warning:
      description: >-
        One for each of the reply's warnings, as `type: detail`, up to eight. Those of one image
        among many are only in the body.
      schema: {type: string}
    Server-Timing:
      description: How long each stage took, in milliseconds.
      schema: {type: string}

  requestBodies:
    OneImage:
      description: A body of any type but multipart/form-data is the image itself.
      required: true
      content:
        application/octet-stream:
          schema: {$ref: "#/components/schemas/Image"}
        multipart/form-data:
          schema:
            type: object
            required: [image]
            additionalProperties: false
            properties:
              image: {$ref: "#/components/schemas/Image"}
              mask:
                $ref: "#/components/schemas/Image"
                description: An image of the same size. Corners lie only where it is not zero.
              points:
                $ref: "#/components/schemas/PointList"
                description: >-
                  Points to describe in place of detected corners. A row may be `[x, y, angle]`.
                  SIFT needs `[x, y, angle, size]`, and measures a null angle.
              camera: {$ref: "#/components/schemas/Calibration"}

  responses:
    Refused:
      description: The request is at fault, and `detail` says how to mend it.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Failed:
      description: The server failed (500), is busy or stopping (503), or missed the deadline (504).
      headers:
        Retry-After:
          description: With 503, the seconds to wait before trying again.
          schema: {type: integer}
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}

  schemas:
    File:
      type: string
      format: binary
      description: >-
        A reply that is a file. It comes under its own media type, and is also listed under
        application/octet-stream because some generators of clients return no other type's bytes.
    Image:
      type: string
      format: binary
      description: A JPEG, PNG or binary PGM file, told by its first bytes.
    Side:
      type: string
      format: binary
      description: An image, or an earlier reply of /v1/features, as JSON or npz.
    Calibration:
      type: array
      maxItems: 64
      items: {type: string, format: binary}
      description: >-
        Files of OpenCV, ROS, Kalibr, COLMAP, ORB-SLAM, VINS and the others in docs/cameras.md,
        or .npy lookup maps, which apply in order.
    Point:
      type: array
      items: {type: number}
      minItems: 2
      maxItems: 2
    PointList:
      type: string
      format: binary
      description: >-
        JSON or a .npy file, in the shape (n, 2) or (n, 1, 2), in which a point may be null or NaN.
        Or a whole JSON or npz reply: its `tracked` and then its `added`, or else its `corners`.
      examples: ["[[100, 120], null, [64.5, 80]]"]
    Positions:
      type: array
      items: {type: [array, "null"], items: {type: number}, minItems: 2, maxItems: 2}
    Disparities:
      type: array
      description: >-
        With `right`: the rectified left x minus the right x, or y in a vertical rig. Null where the
        point was not found there, or would lie behind the cameras.
      items: {type: [number, "null"]}
    Matrix:
      type: array
      description: A list of rows.
      items: {type: array, items: {type: number}}

    Warnings:
      type: array
      description: The input is legal, but probably not what was meant. Absent if there are none.
      minItems: 1
      items:
        type: object
        required: [type, detail]
        additionalProperties: false
        properties:
          type:
            type: string
            enum:
              [narrow-range, swapped-eyes, reversed-rig, out-of-range, mask-allows-all, ambiguous-lens]
          detail: {type: string, minLength: 1, description: The cause and the remedy.}

    Features:
      type: object
      description: >-
        Entry i of each array belongs to corner i. Stored features that were sent without `width`,
        `height`, `exif_orientation` or `detector` come back without them; all others have these
        four.
      required: [descriptor, descriptor_bytes, count, corners]
      additionalProperties: false
      properties:
        width: {type: integer, minimum: 1}
        height: {type: integer, minimum: 1}
        exif_orientation:
          type: integer
          minimum: 1
          maximum: 8
          description: The file's tag, applied or not, or 1.
        detector: {type: string, enum: [shi-tomasi, harris, fast, orb, sift]}
        descriptor: {type: string, enum: [brief, orb, sift, none]}
        descriptor_bytes: {title: DescriptorLength, type: integer, enum: [0, 16, 32, 64, 128]}
        count: {type: integer, minimum: 0}
        corners:
          $ref: "#/components/schemas/Positions"
          description: >-
            Each is `[x, y]`, with three decimals where it is not whole. Only a supplied point may
            be null.
        scores:
          type: array
          description: Six significant digits. Supplied points have none.
          items: {type: number}
        descriptors:
          type: array
          description: >-
            Lower-case hex, or null for a supplied point too near the edge. Absent with
            `descriptor=none`.
          items: {type: [string, "null"], pattern: "^([0-9a-f]{32})+$"}
        angles:
          type: array
          description: Degrees, clockwise on the screen from +x, with ORB and SIFT.
          items: {type: number}
        levels:
          type: array
          description: Pyramid levels, with the ORB detector.
          items: {type: integer, minimum: 0, maximum: 15}
        sizes:
          type: array
          description: Twice sigma, in pixels, with SIFT.
          items: {type: number, exclusiveMinimum: 0}
        undistorted:
          type: array
          description: With `undistort=points`. An entry is null where the lens cannot be inverted.
          items:
            oneOf: [{$ref: "#/components/schemas/Point"}, {type: "null"}]
        warnings: {$ref: "#/components/schemas/Warnings"}

    Batch:
      type: object
      required: [results]
      additionalProperties: false
      properties:
        results:
          type: array
          items:
            oneOf:
              - $ref: "#/components/schemas/Features"
              - $ref: "#/components/schemas/FailedImage"
        warnings: {$ref: "#/components/schemas/Warnings"}

    FailedImage:
      type: object
      required: [error]
      additionalProperties: false
      properties:
        error: {$ref: "#/components/schemas/Problem"}

    Matches:
      type: array
      description: Each is `[i, j]`, the index of a corner on each side. They are ordered by i.
      items: {type: array, items: {type: integer, minimum: 0}, minItems: 2, maxItems: 2}
    Distances:
      type: array
      description: The Hamming distance of each match, or with SIFT the squared Euclidean one.
      items: {type: integer, minimum: 0, maximum: 123300}

    Match:
      type: object
      required: [a, b, matches, distances, model]
      additionalProperties: false
      properties:
        a: {$ref: "#/components/schemas/Features"}
        b: {$ref: "#/components/schemas/Features"}
        matches: {$ref: "#/components/schemas/Matches"}
        distances: {$ref: "#/components/schemas/Distances"}
        model: {$ref: "#/components/schemas/Model"}
        warnings: {$ref: "#/components/schemas/Warnings"}

    Model:
      type: [object, "null"]
      description: >-
        Null if none was asked for, if it has under 15 inliers or no more than chance gives, or
        if its inliers do not settle it.
      required: [type, matrix, inliers]
      additionalProperties: false
      properties:
        type: {type: string, enum: [homography, fundamental, essential]}
        matrix:
          $ref: "#/components/schemas/Matrix"
          description: >-
            3 by 3. It maps a's (x, y, 1) to a point or a line in b: in pixels, or for an
            essential matrix on the plane z = 1.
        inliers:
          type: array
          description: One for each match.
          items: {type: boolean}
        rotation:
          $ref: "#/components/schemas/Matrix"
          description: Only for an essential matrix. R, 3 by 3, in x_b = R x_a + t.
        translation:
          type: array
          description: Only for an essential matrix. t, of length 1.
          minItems: 3
          maxItems: 3
          items: {type: number}

    Pairs:
      type: object
      required: [features, pairs]
      additionalProperties: false
      properties:
        features:
          type: array
          description: One for each image, in order. It is null where stored features were sent.
          items:
            oneOf:
              - $ref: "#/components/schemas/Features"
              - $ref: "#/components/schemas/FailedImage"
              - type: "null"
        pairs:
          type: array
          description: >-
            Those of a list in its order, and then the others by a and b. A bad image has none.
            With a model, only those that have one are listed.
          items:
            type: object
            required: [a, b, matches, distances, model]
            additionalProperties: false
            properties:
              a: {type: integer, minimum: 0}
              b: {type: integer, minimum: 0}
              matches: {$ref: "#/components/schemas/Matches"}
              distances: {$ref: "#/components/schemas/Distances"}
              model: {$ref: "#/components/schemas/Model"}
        neighbors:
          type: array
          description: >-
            With `neighbors`, each image's likeliest partners, best first, and -1 where there are no
            more.
          items: {type: array, items: {type: integer, minimum: -1}}
        votes:
          type: array
          description: For each of those, how many of the two images' 512 largest features match.
          items: {type: array, items: {type: integer, minimum: 0, maximum: 512}}
        warnings: {$ref: "#/components/schemas/Warnings"}

    Stereo:
      type: object
      required: [left, right, matches, distances, disparities, row_error_px]
      additionalProperties: false
      properties:
        left: {$ref: "#/components/schemas/Features"}
        right: {$ref: "#/components/schemas/Features"}
        matches: {$ref: "#/components/schemas/Matches"}
        distances: {$ref: "#/components/schemas/Distances"}
        disparities:
          type: array
          description: >-
            For each match, the left x minus the right x, to a fraction of a pixel; y in a vertical
            rig. It is above `min_disparity`.
          items: {type: number}
        points:
          type: array
          description: >-
            For each match, `[X, Y, Z]` in the rectified left camera and the calibration's unit, or
            null if it is not in front of the camera. Absent without a rig.
          items: {type: [array, "null"], items: {type: number}, minItems: 3, maxItems: 3}
        rectification:
          type: object
          description: As from OpenCV's stereoRectify. Absent without a rig.
          required: [R1, R2, P1, P2, Q]
          additionalProperties: false
          properties:
            R1: {$ref: "#/components/schemas/Matrix"}
            R2: {$ref: "#/components/schemas/Matrix"}
            P1: {$ref: "#/components/schemas/Matrix"}
            P2: {$ref: "#/components/schemas/Matrix"}
            Q: {$ref: "#/components/schemas/Matrix"}
        row_error_px:
          type: [number, "null"]
          description: >-
            The median, over the cells of an 8x8 grid, of each cell's median absolute row difference.
            Its matches are sought up to 50 rows apart; null if there are none. Over a pixel means
            a drifted or swapped rig.
        warnings: {$ref: "#/components/schemas/Warnings"}

    Flow:
      type: object
      description: All lists but those of `added` have a row for each point, in the order sent.
      required: [width, height, corners, tracked, lost]
      additionalProperties: false
      properties:
        width: {type: integer, minimum: 1}
        height: {type: integer, minimum: 1}
        corners:
          $ref: "#/components/schemas/Positions"
          description: The points in `a`.
        tracked:
          $ref: "#/components/schemas/Positions"
          description: Where each is in `b`, or null.
        undistorted:
          $ref: "#/components/schemas/Positions"
          description: With `undistort=points`, of `tracked`.
        disparities: {$ref: "#/components/schemas/Disparities"}
        lost:
          type: array
          description: Why a point was not tracked. In npz, null is an empty string.
          items: {enum: [null, missing, outside, flat, left, inconsistent, crowded]}
        added:
          type: array
          description: With `refill=true`, new corners of `b`, strongest first.
          items: {$ref: "#/components/schemas/Point"}
        added_undistorted: {$ref: "#/components/schemas/Positions"}
        added_disparities: {$ref: "#/components/schemas/Disparities"}
        warnings: {$ref: "#/components/schemas/Warnings"}

    Camera:
      type: object
      required: [name, width, height, model, camera_matrix, distortion]
      additionalProperties: false
      properties:
        name: {type: string}
        width: {type: [integer, "null"], minimum: 1}
        height: {type: [integer, "null"], minimum: 1}
        model: {type: string, enum: [pinhole, fisheye, omni, eucm, ds]}
        camera_matrix: {$ref: "#/components/schemas/Matrix"}
        distortion:
          type: array
          description: >-
            A pinhole's k1, k2, p1, p2, k3, k4, k5 and k6; a fisheye's k1 to k4; or an omni lens's
            k1, k2, p1 and p2. The other models have none.
          items: {type: number}
        xi: {type: number, description: Of `omni` and `ds`.}
        alpha: {type: number, description: Of `eucm` and `ds`.}
        beta: {type: number, description: Of `eucm`.}
        warnings: {$ref: "#/components/schemas/Warnings"}

    Options:
      type: object
      required: [routes, detectors]
      properties:
        routes:
          type: object
          description: By route, and then by parameter.
          additionalProperties:
            type: object
            additionalProperties: {$ref: "#/components/schemas/Option"}
        detectors:
          type: object
          additionalProperties:
            type: object
            required: [defaults, uses, ignores]
            properties:
              defaults: {type: object, description: These take the place of the route's.}
              uses:
                type: array
                description: Its parameters, among those that not every detector has.
                items: {type: string}
              ignores:
                type: array
                description: The parameters that it alone does not use.
                items: {type: string}

    Option:
      type: object
      required: [type]
      properties:
        type: {type: string, enum: [integer, number, boolean, choice, text]}
        minimum: {type: number}
        exclusiveMinimum: {type: number}
        maximum: {type: number}
        choices: {type: array, items: {type: [string, integer]}}
        default: {type: [string, number, boolean]}

    Info:
      type: object
      required: [version, backend, device, limits, cameras]
      properties:
        version: {type: string}
        backend: {type: string, enum: [cpu, cuda]}
        device: {type: string}
        limits:
          type: object
          description: Each is named after its flag.
          additionalProperties: {type: number}
        cameras:
          type: array
          description: The names that the `camera` parameter takes.
          items: {type: string}
        threads: {type: integer}
        http_threads: {type: integer}
        lanes:
          type: integer
          description: CUDA streams that take batches; 0 on the CPU.
        images_decoded:
          type: object
          description: Counts by where the decoding was done.
          properties:
            gpu: {type: integer}
            host: {type: integer}
            handed_back: {type: integer}
        cpu_fallbacks:
          type: integer
          description: Tasks that the GPU left to the CPU back end.

    Problem:
      type: object
      description: RFC 9457. Programs should read `type`, and show `detail` to people.
      required: [type, title, status, detail]
      additionalProperties: false
      properties:
        type:
          type: string
          enum:
            - urn:cornerd:bad-request
            - urn:cornerd:unauthorized
            - urn:cornerd:not-found
            - urn:cornerd:method
            - urn:cornerd:upload-timeout
            - urn:cornerd:too-large
            - urn:cornerd:unsupported-image
            - urn:cornerd:damaged-image
            - urn:cornerd:size-mismatch
            - urn:cornerd:internal
            - urn:cornerd:overloaded
            - urn:cornerd:unavailable
            - urn:cornerd:deadline
        title: {type: string}
        status: {type: integer, minimum: 400, maximum: 599}
        detail: {type: string, minLength: 1}
