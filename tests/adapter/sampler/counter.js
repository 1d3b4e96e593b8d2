import { Service } from '@deepseek-ai/cordis'

export default class Counter extends Service {
  count = 0

  constructor(ctx) {
    super(ctx, 'counter')
  }
}
