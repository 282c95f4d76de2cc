--!strict
-- Scatters the stars that drift by.

local sky = {}

function sky.on_spawn(_self: Object)
	for _ = 1, 60 do
		local depth = world.random(3)
		world.spawn({
			shape = { rect = { 2, 2 * depth } },
			fill = "#cfd6ff",
			opacity = 0.22 * depth,
			x = world.random(world.width),
			y = world.random(world.height),
			vy = 30 * depth * depth,
			edge = "wrap",
		})
	end
end

return sky
