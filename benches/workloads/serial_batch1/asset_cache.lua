-- Serves requests for assets from a cache with a budget of bytes, which drops the least recently used first.
local REQUESTS = 2400000
local FOLDERS = { "textures", "sounds", "models", "levels" }

local seed = 41
local function roll(sides)
  seed = seed * 48271 % 2147483647
  return seed % sides
end

local Cache = {}
Cache.__index = Cache

function Cache.new(budget)
  return setmetatable({ budget = budget, used = 0, misses = 0, assets = {} }, Cache)
end

function Cache:unlink(asset)
  local newer, older = asset.newer, asset.older
  if newer then newer.older = older else self.newest = older end
  if older then older.newer = newer else self.oldest = newer end
end

function Cache:link_first(asset)
  asset.older, asset.newer = self.newest, nil
  if self.newest then self.newest.newer = asset else self.oldest = asset end
  self.newest = asset
end

function Cache:fetch(path)
  local known = self.assets[path]
  if known then
    self:unlink(known)
    self:link_first(known)
    return known
  end
  self.misses = self.misses + 1
  local asset = { path = path, bytes = #path * 10 + roll(500), uses = 0, older = nil, newer = nil }
  self.assets[path] = asset
  self:link_first(asset)
  self.used = self.used + asset.bytes
  while self.used > self.budget do
    local dropped = self.oldest
    self:unlink(dropped)
    self.assets[dropped.path] = nil
    self.used = self.used - dropped.bytes
  end
  return asset
end

local cache = Cache.new(1000000)
local checksum = 0
for request = 0, REQUESTS - 1 do
  -- Most requests are for things near the player, who moves slowly through the world.
  local id = roll(10) < 8 and math.floor(request / 1000) + roll(200) or roll(20000)
  local asset = cache:fetch(string.format("%s/item_%d.pak", FOLDERS[roll(4) + 1], id))
  asset.uses = asset.uses + 1
  checksum = (checksum * 31 + asset.bytes + asset.uses) % 1000000007
end
print(string.format("%d", checksum + cache.misses))
