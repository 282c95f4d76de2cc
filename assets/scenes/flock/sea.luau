--!strict
-- Fills the sea with fish, and tells the shark where a held pointer is.

local COLORS = { "#d9f6ff", "#8fe0f5", "#5cc3e8", "#ffd98a" }

local sea = {}

function sea.on_spawn(self: Object)
	for index = 1, self.data.boids do
		world.spawn({
			script = "boid",
			sprite = "minnow",
			tint = COLORS[index % #COLORS + 1],
			tags = { "boid" },
			anchor = { 0.5, 0.5 },
			edge = "wrap",
			x = world.random(world.width),
			y = world.random(world.height),
			vx = world.random(-100, 100),
			vy = world.random(-100, 100),
		})
	end
end

function sea.on_any_pointer(_self: Object, event: PointerEvent)
	local shark = world.get("shark")
	if shark then
		shark.data.goal = if event.buttons ~= 0 then { x = event.x, y = event.y } else nil
	end
end

return sea
