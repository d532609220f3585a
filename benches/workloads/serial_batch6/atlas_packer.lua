-- Packs sprites onto the pages of a texture atlas, largest first, by keeping each page's maximal free rectangles.
local seed = 1
local function roll(n)
    seed = seed * 48271 % 2147483647
    return seed % n
end

local function rect(x, y, w, h) return { x = x, y = y, w = w, h = h } end
local function overlaps(a, b) return a.x < b.x + b.w and b.x < a.x + a.w and a.y < b.y + b.h and b.y < a.y + a.h end
local function holds(a, b) return a.x <= b.x and a.y <= b.y and b.x + b.w <= a.x + a.w and b.y + b.h <= a.y + a.h end

local function any_holds(rects, piece)
    for _, other in ipairs(rects) do
        if holds(other, piece) then return true end
    end
    return false
end

local Page = {}
Page.__index = Page

function Page.new() return setmetatable({ spaces = { rect(0, 0, 512, 512) } }, Page) end

function Page:place(w, h)
    local best, least = nil, math.huge
    for _, space in ipairs(self.spaces) do
        local slack = math.min(space.w - w, space.h - h)
        if slack >= 0 and slack < least then
            least = slack
            best = rect(space.x, space.y, w, h)
        end
    end
    if best then self:occupy(best) end
    return best
end

function Page:occupy(used)
    local kept, pieces = {}, {}
    local right, bottom = used.x + used.w, used.y + used.h
    for _, s in ipairs(self.spaces) do
        if not overlaps(s, used) then
            kept[#kept + 1] = s
        else
            if used.x > s.x then pieces[#pieces + 1] = rect(s.x, s.y, used.x - s.x, s.h) end
            if right < s.x + s.w then pieces[#pieces + 1] = rect(right, s.y, s.x + s.w - right, s.h) end
            if used.y > s.y then pieces[#pieces + 1] = rect(s.x, s.y, s.w, used.y - s.y) end
            if bottom < s.y + s.h then pieces[#pieces + 1] = rect(s.x, bottom, s.w, s.y + s.h - bottom) end
        end
    end
    while #pieces > 0 do
        local piece = table.remove(pieces)
        if not any_holds(pieces, piece) and not any_holds(kept, piece) then kept[#kept + 1] = piece end
    end
    self.spaces = kept
end

local checksum = 0
for _ = 1, 40 do
    local sprites = {}
    for id = 0, 799 do sprites[id + 1] = { id = id, w = 4 + roll(60), h = 4 + roll(60) } end
    table.sort(sprites, function(a, b)
        if a.w * a.h ~= b.w * b.h then return a.w * a.h > b.w * b.h end
        return a.id < b.id
    end)
    local pages = {}
    for _, sprite in ipairs(sprites) do
        for page = 1, #pages + 1 do
            if not pages[page] then pages[page] = Page.new() end
            local spot = pages[page]:place(sprite.w, sprite.h)
            if spot then
                checksum = (checksum * 31 + sprite.id + ((page - 1) * 512 + spot.y) * 512 + spot.x) % 1000000007
                break
            end
        end
    end
end
print(checksum)
