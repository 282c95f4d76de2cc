-- Carries out the writes that `data` plans. A plan is stored under the name of the handler that runs it, once.

local function run_plan(self, handler, other)
	local plan = self.data[handler]
	if not plan then
		return
	end
	self.data[handler] = nil
	local target = if plan.spawn then world.spawn(plan.spawn) else world.get(plan.target) or other or self
	for field, value in plan.fields do
		target[field] = value
	end
	if plan.reset then
		target[plan.reset] = nil
	end
	world.emit(handler, { id = target.id, x = target.x, vx = target.vx, state = target.state, random = world.random() })
end

return {
	on_spawn = function(self) run_plan(self, "on_spawn") end,
	on_key = function(self) run_plan(self, "on_key") end,
	on_viewer = function(self) run_plan(self, "on_viewer") end,
	on_pointer = function(self) run_plan(self, "on_pointer") end,
	update = function(self) run_plan(self, "update") end,
	on_arrived = function(self) run_plan(self, "on_arrived") end,
	on_collision = function(self, other) run_plan(self, "on_collision", other) end,
	on_separation = function(self, other) run_plan(self, "on_separation", other) end,
	on_terminate = function(self) run_plan(self, "on_terminate") end,
}
