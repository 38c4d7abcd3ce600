/* What each op costs its scheduler, in cycles. validate/programs/instruction_mixes.cu measures these on a card. */
#pragma once

#include "models/gpu/gpu.h"

enum pipe {
    PIPE_ISSUE,
    PIPE_ALU,
    PIPE_FMA,
    PIPE_IMAD,
    PIPE_FP64,
    PIPE_SFU,
    PIPE_TENSOR,
    PIPE_LSU,
    PIPE_SPECIAL,
    PIPE_COUNT
};
enum { REGISTER_BANKS = 2 };

struct cost {
    double use[PIPE_COUNT];
    double reads[REGISTER_BANKS]; /* each bank gives one register a cycle */
    double latency;
    double hold;     /* how long the warp then issues nothing */
    double redirect; /* the part of that after a jump, or for code that is not cached */
    double recovery; /* how much longer than other warps its own must wait for the pipe */
};

struct cost cost_of(const struct op *op, const struct machine *machine);

/* When an op issues if its warp is alone and no load keeps it waiting; and for how long it has then waited for results
 * and for its pipe. */
struct lone_issue {
    double cycle, for_results, for_pipe;
    double for_banks;    /* what it would wait for its registers if an instruction issued in every cycle */
    double for_dispatch; /* what it would then cost the integer pipe and the dispatch port, on average */
};

/* One for each op, and one for the end; the caller frees them. */
struct lone_issue *schedule_alone(const struct op *ops, uint32_t count, const struct machine *machine);
