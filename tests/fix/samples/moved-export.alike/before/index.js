import { PERSONA_SECTION } from '@deepseek-ai/dsh-system-prompt'

export function apply(ctx) {
  ctx.logger.debug(PERSONA_SECTION)
}
