--!strict
-- Shows the sign for as long as this object touches another.

local sign = {}

local function show(is_hit: boolean)
	assert(world.get("hit")).visible = is_hit
end

function sign.on_collision()
	show(true)
end

function sign.on_separation()
	show(false)
end

return sign
