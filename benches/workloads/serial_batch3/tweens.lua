-- Animates sprites with tweens: each has an easing curve, a setter, and a callback that starts what comes next.
local FRAMES = 10000
local STEP = 1 / 60
local min = math.min

local seed = 83
local function roll(sides)
  seed = seed * 48271 % 2147483647
  return seed % sides
end

local CURVES = { "linear", "in", "out", "smooth", "back" }
local easings = {
  linear = function(t) return t end,
  ["in"] = function(t) return t * t end,
  out = function(t) return t * (2 - t) end,
  smooth = function(t) return t * t * (3 - 2 * t) end,
  back = function(t) return t * t * (2.7 * t - 1.7) end,
}

local tweens = {}

local function animate(from, to, duration, apply, on_done)
  local ease = easings[CURVES[roll(5) + 1]]
  tweens[#tweens + 1] =
    { from = from, to = to, duration = duration, ease = ease, apply = apply, on_done = on_done, elapsed = 0 }
end

local blink

local function wander(sprite)
  local duration = 0.1 + roll(50) / 100
  animate(sprite.x, roll(800), duration, function(x) sprite.x = x end)
  animate(sprite.y, roll(600), duration, function(y) sprite.y = y end, function()
    sprite.trips = sprite.trips + 1
    if roll(3) == 0 then blink(sprite) else wander(sprite) end
  end)
end

function blink(sprite)
  local function fade(alpha) sprite.alpha = alpha end
  animate(1, 0, 0.15, fade, function()
    animate(0, 1, 0.15, fade, function() wander(sprite) end)
  end)
end

local function update(dt)
  local callbacks, kept = {}, 0
  for i = 1, #tweens do
    local tween = tweens[i]
    tween.elapsed = tween.elapsed + dt
    local share = min(tween.elapsed / tween.duration, 1)
    tween.apply(tween.from + (tween.to - tween.from) * tween.ease(share))
    if tween.elapsed < tween.duration then
      kept = kept + 1
      tweens[kept] = tween
    elseif tween.on_done then
      callbacks[#callbacks + 1] = tween.on_done
    end
  end
  for i = #tweens, kept + 1, -1 do tweens[i] = nil end
  for _, callback in ipairs(callbacks) do callback() end
end

local sprites = {}
for i = 1, 400 do
  sprites[i] = { x = roll(800), y = roll(600), alpha = 1, trips = 0 }
  wander(sprites[i])
end
local checksum = 0
for frame = 0, FRAMES - 1 do
  update(STEP)
  local sprite = sprites[frame % #sprites + 1]
  local look = math.floor(math.abs(sprite.x + sprite.y + sprite.alpha * 100))
  checksum = (checksum * 31 + look + sprite.trips) % 1000000007
end
print(string.format("%d", checksum))
