#include "op_table.h"
#include "ops/nn/attention.h"
#include "ops/nn/embedding.h"
#include "ops/nn/interpolate.h"
#include "ops/nn/normalization.h"
#include "ops/nn/pooling.h"
#include "ops/nn/rotary.h"

namespace ft::bindings {
namespace {

constexpr const char* kMaxPoolParameters = "x kernel stride padding dilation ceilMode";
constexpr const char* kAvgPoolParameters = "x kernel stride padding ceilMode countIncludePad";

const Op kOps[] = {
    {"layerNorm", "x weight? bias? normalizedShape eps", layer_norm},
    {"rmsNorm", "x weight? normalizedShape eps", rms_norm},
    {"groupNorm", "x groups weight? bias? eps", group_norm},
    {"batchNorm", "x mean? variance? weight? bias? training momentum eps", batch_norm},
    {"normalize", "x p axis eps", normalize},
    {"cosineSimilarity", "a b axis eps", cosine_similarity},
    {"embedding", "indices weight paddingIdx", embedding},
    {"attention", "q k v mask? causal causal scale", attention},
    {"rotaryEmbedding", "x offset base interleaved depth", rotary_embedding},
    {"maxPool1d", kMaxPoolParameters, max_pool, PooledAxes::kOne},
    {"maxPool2d", kMaxPoolParameters, max_pool, PooledAxes::kTwo},
    {"avgPool1d", kAvgPoolParameters, average_pool, PooledAxes::kOne},
    {"avgPool2d", kAvgPoolParameters, average_pool, PooledAxes::kTwo},
    {"adaptiveAvgPool1d", "x size", adaptive_average_pool, PooledAxes::kOne},
    {"adaptiveAvgPool2d", "x size", adaptive_average_pool, PooledAxes::kTwo},
    {"interpolate", "x size scaleFactor mode alignCorners antialias", interpolate},
};
const OpFamily kFamily(kOps);

}  // namespace
}  // namespace ft::bindings
