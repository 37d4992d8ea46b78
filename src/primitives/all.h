#pragma once

#include "primitives/elementwise.h"
#include "primitives/layers.h"
#include "primitives/linalg.h"
#include "primitives/movement.h"
#include "primitives/products.h"
#include "primitives/quantized.h"
#include "primitives/random.h"
#include "primitives/reductions.h"
#include "primitives/requirement.h"
#include "primitives/signals.h"
#include "primitives/updates.h"
#include "primitives/vision.h"
