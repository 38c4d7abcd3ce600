// Each block gathers `turns[block]` times, from as much of the table as `reach[block]` says.
extern "C" __global__ void skewed(const float *table, const int *turns, const int *reach, float *out)
{
    unsigned thread = blockIdx.x * blockDim.x + threadIdx.x, state = thread / 8 * 2654435761u;
    float sum = 0;
    for (int turn = 0; turn < turns[blockIdx.x]; turn++) {
        state = state * 1664525u + 1013904223u;
        sum += table[(state >> 4) % reach[blockIdx.x] * 8 + thread % 8];
    }
    out[thread] = sum;
}
