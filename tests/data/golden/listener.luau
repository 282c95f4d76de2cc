-- Reacts to viewers, keys and pointers.

local listener = {}

function listener.on_viewer(self, event)
	self.data[event.viewer] = if event.type == "joined" then event.name or "anonymous" else nil
	if self.id == "label" then
		self.text = `{event.viewer} {event.type}`
	end
end

function listener.on_key(self, event)
	self.data.key = { event.code, event.action, event.viewer, world.key_down(event.code, event.viewer) }
	if self.id == "root" and event.code == "Escape" and event.action == "down" then
		world.screen("menu").visible = true
	end
end

function listener.on_pointer(self, event)
	world.emit("pointer", { on = self.id, event = event })
	local x, y = event["local"][1], event["local"][2]
	if event.action == "wheel" then
		self.angle += event.delta[2]
	elseif event.id == "canvas" and event.buttons > 0 then
		world.draw("canvas", {
			{ shape = { line = { { 0, 0 }, { x, y } } }, stroke = "teal", stroke_width = 3 },
			{ shape = { ellipse = { 9, 9 } }, x = x, y = y, erase = true },
			{ text = event.viewer, x = x, y = 2, size = 9 },
		})
	elseif self.id == "resume" and event.action == "up" then
		local menu, hud = world.screen("menu"), world.screen("hud")
		menu.modal, menu.paused, menu.z = false, true, -1
		hud.fixed = not hud.fixed
		world.emit("screens", { menu.name, menu.z, menu.visible, menu.modal, hud.fixed, world.screen("none") == nil })
	end
end

function listener.update(self)
	if self.id == "box" and world.key_down("ArrowRight") then
		self.x += 1.5
	end
end

return listener
