-- Cuts the outlines of rooms into triangles by clipping their best-shaped ears, and measures the meshes.
local seed = 1
local function roll(n)
    seed = seed * 48271 % 2147483647
    return seed % n
end

local function cross(a, b, c) return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x) end
local function distance(a, b) return math.sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y)) end

-- Walks round a square, and moves each corner toward or away from the middle.
local function make_outline(per_side)
    local outline = {}
    for side = 0, 3 do
        for i = 0, per_side - 1 do
            local reach = 5 + roll(10000) / 1000
            local x, y = reach, reach * (2 * i / per_side - 1)
            for _ = 1, side do x, y = -y, x end
            table.insert(outline, { id = #outline, x = x, y = y })
        end
    end
    return outline
end

local function is_ear(outline, a, b, c)
    if cross(a, b, c) <= 0 then return false end
    for _, p in ipairs(outline) do
        if p ~= a and p ~= b and p ~= c then
            if cross(a, b, p) >= 0 and cross(b, c, p) >= 0 and cross(c, a, p) >= 0 then return false end
        end
    end
    return true
end

local function triangulate(outline)
    local triangles = {}
    while #outline >= 3 do
        local n = #outline
        local best, shortest = 1, math.huge
        for i = 1, n do
            local before, after = outline[(i - 2) % n + 1], outline[i % n + 1]
            local cut = distance(before, after)
            if cut < shortest and is_ear(outline, before, outline[i], after) then best, shortest = i, cut end
        end
        triangles[#triangles + 1] = { outline[(best - 2) % n + 1], outline[best], outline[best % n + 1] }
        table.remove(outline, best)
    end
    return triangles
end

local checksum, area = 0, 0
for _ = 1, 5000 do
    for _, triangle in ipairs(triangulate(make_outline(4 + roll(16)))) do
        local a, b, c = triangle[1], triangle[2], triangle[3]
        area = area + cross(a, b, c) / 2
        checksum = (checksum * 31 + a.id + b.id * 3 + c.id * 7) % 1000000007
    end
end
print(checksum .. " " .. math.floor(area))
