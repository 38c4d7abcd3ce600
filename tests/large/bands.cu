// All blocks run the same instructions on as many lines. Those from `first` to `end` are slow for another reason:
// bank conflicts, atomics on one line, or reads that miss L2.
extern "C" __global__ void bands(float *data, float *out, unsigned first, unsigned end, int kind)
{
    __shared__ float tile[2048];
    unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
    bool is_slow = blockIdx.x >= first && blockIdx.x < end;
    float value = 1;
    if (kind == 0)
        value = ((volatile float *)tile)[threadIdx.x * (is_slow ? 32 : 1) % 2048] + __ldcg(data + thread % 65536);
    else if (kind == 1)
        atomicAdd(data + (is_slow ? threadIdx.x % 32 : thread), value);
    else
        value = __ldcg((float4 *)data + (is_slow ? thread : thread % 65536)).x;
    if (out)
        out[thread] = tile[0] = value;
}
