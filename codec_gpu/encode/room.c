/* Frees an encoder's arrays. */
#include "codec_gpu/encode/room.h"

void encoding_room_free_cpu(struct encoding_room *room)
{
    free(room->times.items);
    free(room->values.items);
    for (unsigned worker = 0; worker < MAX_THREADS; worker++)
        free(room->outputs[worker].items);
    *room = (struct encoding_room){.words = room->words};
}

void encoding_room_free(struct encoding_room *room)
{
    encoding_room_free_cpu(room);
    free(room->words.items);
    room->words = (word_list){0};
}
