-- Routes the requests of a game's web service by path patterns, through middleware that wraps the handlers.
local seed = 2024
local function roll(n)
    seed = seed * 48271 % 2147483647
    return seed % n
end

local function split(path)
    local parts = {}
    for part in path:gmatch("[^/]+") do parts[#parts + 1] = part end
    return parts
end

local routes = {}
local function route(pattern, handler) routes[#routes + 1] = { pattern = split(pattern), handler = handler } end

local function signed_in(next)
    return function(request)
        if request.user == "" then return 401, "sign in first" end
        return next(request)
    end
end

local function limited(every, next)
    local calls = {}
    return function(request)
        calls[request.user] = (calls[request.user] or 0) + 1
        if calls[request.user] % every == 0 then return 429, "slow down, " .. request.user end
        return next(request)
    end
end

local function fits(pattern, parts)
    if #pattern ~= #parts then return false end
    for i, piece in ipairs(pattern) do
        if piece:sub(1, 1) ~= ":" and piece ~= parts[i] then return false end
    end
    return true
end

local function serve(url, user)
    local path, query = url:match("^([^?]*)%??(.*)")
    local request = { path = path, user = user, params = {} }
    for key, value in query:gmatch("([^&=]+)=([^&]*)") do request.params[key] = value:gsub("%+", " ") end
    local parts = split(path)
    for _, entry in ipairs(routes) do
        if fits(entry.pattern, parts) then
            for i, piece in ipairs(entry.pattern) do
                if piece:sub(1, 1) == ":" then request.params[piece:sub(2)] = parts[i] end
            end
            return entry.handler(request)
        end
    end
    return 404, "no page at " .. path
end

local KINDS = { "players", "guilds", "matches", "maps", "replays", "shops" }
for i = 1, 5 do
    local kind = KINDS[i]
    route("api/" .. kind, function(request) return 200, kind .. " named " .. (request.params.name or "anything") end)
    route("api/" .. kind .. "/:id", limited(20, function(request) return 200, kind .. " #" .. request.params.id end))
    route("api/" .. kind .. "/:id/notes/:note", signed_in(limited(7, function(request)
        local note = tonumber(request.params.note)
        if note > 40 then return 410, "gone" end
        return 200, "note " .. note .. " on " .. request.params.id
    end)))
end

local statuses, sent = {}, 0
for _ = 1, 300000 do
    local url = "api/" .. KINDS[roll(6) + 1]
    local depth = roll(3)
    if depth > 0 then url = url .. "/" .. roll(5000) end
    if depth > 1 then url = url .. "/notes/" .. roll(50) end
    if roll(3) == 0 then url = url .. "?name=red+fox+" .. roll(100) .. "&page=" .. roll(9) end
    local status, body = serve(url, roll(8) == 0 and "" or "user" .. roll(200))
    statuses[status] = (statuses[status] or 0) + 1
    sent = sent + #body
end
print(table.concat({ statuses[200], statuses[401], statuses[404], statuses[410], statuses[429], sent }, " "))
