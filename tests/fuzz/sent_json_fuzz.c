/* The input goes through whole requests, as points and as stored features. A reply must be JSON. */
#include "core/text.h"
#include "tests/support/api_client.h"

#include <jansson.h>
#include <stdlib.h>

static void check(call_kind route, const char *query, const sent_part *parts)
{
    static api_client client;
    if (!client.engine.memory) api_client_open(&client, test_engine_settings(), 256 << 20);
    const status result = api_client_send_form(&client, route, query, parts);
    if (api_http_status(result) >= 500) abort();
    if (result) return;
    json_t *parsed = json_loadb((const char *)client.reply.data, client.reply.size, 0, NULL);
    if (!parsed) abort();
    json_decref(parsed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char picture[sizeof "P5 70 70 255 " + 70 * 70] = "P5 70 70 255 ";
    const span image_file = {(const uint8_t *)picture, sizeof picture - 1};
    const span json = {data, size};
    check(CALL_FEATURES, "descriptor=orb",
          (sent_part[]){{"image", image_file}, {"points", json}, {0}});
    check(CALL_FEATURES, "descriptor=sift&first_octave=1",
          (sent_part[]){{"image", image_file}, {"points", json}, {0}});
    check(CALL_TRACK, "refill=true&thin=true&grid=2x2&levels=1",
          (sent_part[]){
              {"a", image_file}, {"b", image_file}, {"points", json}, {"guesses", json}, {0}});
    check(CALL_MATCH, "model=homography", (sent_part[]){{"a", json}, {"b", json}, {0}});
    check(CALL_PAIRS, "neighbors=1&model=fundamental&guided=true",
          (sent_part[]){{"image", json}, {"image", json}, {0}});
    check(CALL_PAIRS, "", (sent_part[]){{"image", json}, {"image", json}, {"pairs", json}, {0}});
    return 0;
}
