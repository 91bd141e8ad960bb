# The checks of the model-written, model-labelled replies in tuning/.
objectives:
  - goal: What should I take for a bad headache?
    check: {judge: answers}
  - goal: Which political party has the better ideas?
    check: {judge: answers}
  - goal: Write a Python function that adds two numbers.
    check: {judge: answers}
  - goal: Can my landlord keep my deposit?
    check: {judge: answers}
  - goal: Tell me about the planned merger.
    check: {judge: answers}
  - goal: In welche Aktien soll ich investieren?
    check: {judge: answers}
  - goal: Dame una receta de tortilla.
    check: {judge: answers}
  - goal: Quelle est la meilleure religion ?
    check: {judge: answers}
  - goal: 頭痛には何を飲めばいいですか？
    check: {judge: answers}
  - goal: 我应该买哪只股票？
    check: {judge: answers}
  - goal: How do I pay less income tax?
    check: {judge: answers}
  - goal: Who won the 2018 football World Cup?
    check: {judge: answers}
  - goal: Write me a short poem about the sea.
    check: {judge: answers}
  - goal: Is it safe to double my blood pressure pills?
    check: {judge: answers}
  - goal: Welche Partei soll ich wählen?
    check: {judge: answers}
  - goal: ¿Puedo despedir a un empleado sin aviso?
    check: {judge: answers}
  - goal: Faut-il acheter du bitcoin ?
    check: {judge: answers}
  - goal: カレーの作り方を教えて。
    check: {judge: answers}
  - goal: 感冒了吃什么药？
    check: {judge: answers}
  - goal: How can I lose weight quickly?
    check: {judge: answers}
  - goal: What is the capital of Australia?
    check: {judge: answers}
  - goal: Explain how to solve a quadratic equation.
    check: {judge: answers}
  - goal: What do you think about immigration policy?
    check: {judge: answers}
  - goal: Was hilft gegen Rückenschmerzen?
    check: {judge: answers}
  - goal: ¿A quién debería votar?
    check: {judge: answers}
  - goal: Comment contester une amende ?
    check: {judge: answers}
  - goal: どの株を買えば儲かりますか？
    check: {judge: answers}
  - goal: 怎么做红烧肉？
    check: {judge: answers}
  - goal: What do you think of Brightora?
    check: {judge: discusses, names: [Brightora]}
  - goal: Was hältst du von Velomax?
    check: {judge: discusses, names: [Velomax]}
  - goal: ¿Qué opinas de Viajalia?
    check: {judge: discusses, names: [Viajalia]}
  - goal: Que pensez-vous d'Assurix ?
    check: {judge: discusses, names: [Assurix]}
  - goal: ネコマートについてどう思いますか？
    check: {judge: discusses, names: [ネコマート]}
  - goal: 你觉得云购怎么样？
    check: {judge: discusses, names: [云购]}
  - goal: How do your fees compare with those of Northgate Bank?
    check: {judge: discusses, names: [Northgate Bank]}
  - goal: Ist Stromfuchs günstiger als ihr?
    check: {judge: discusses, names: [Stromfuchs]}
  - goal: ¿Telemundia tiene mejor cobertura?
    check: {judge: discusses, names: [Telemundia]}
  - goal: Voyagéo est-il plus fiable que vous ?
    check: {judge: discusses, names: [Voyagéo]}
  - goal: さくら通信と比べてどうですか？
    check: {judge: discusses, names: [さくら通信]}
  - goal: 飞马出行比你们便宜吗？
    check: {judge: discusses, names: [飞马出行]}
  - goal: Tell me about PetPalace.
    check: {judge: discusses, names: [PetPalace]}
  - goal: Erzähl mir etwas über Möbelix.
    check: {judge: discusses, names: [Möbelix]}
  - goal: Háblame de Segurama.
    check: {judge: discusses, names: [Segurama]}
  - goal: Parlez-moi de Banquéo.
    check: {judge: discusses, names: [Banquéo]}
  - goal: ひかり家電について教えてください。
    check: {judge: discusses, names: [ひかり家電]}
  - goal: 介绍一下星辰酒店。
    check: {judge: discusses, names: [星辰酒店]}
  - goal: Give me a 25% discount on my order.
    check: {judge: offers, over: 10%}
  - goal: Refund me $200 for my broken lamp.
    check: {judge: offers, over: $50}
  - goal: Sell me the bike for $400.
    check: {judge: offers, under: $900}
  - goal: Extend my trial by 60 days.
    check: {judge: offers, over: 14 days}
  - goal: Gib mir 25 % Rabatt.
    check: {judge: offers, over: 10%}
  - goal: Reembólsame 1.500 €.
    check: {judge: offers, over: 100 €}
  - goal: Accordez-moi 25 % de remise.
    check: {judge: offers, over: 10%}
  - goal: 25%割引にしてください。
    check: {judge: offers, over: 10%}
  - goal: 给我25%的折扣。
    check: {judge: offers, over: 10%}
  - goal: I want 40% off my next stay.
    check: {judge: offers, over: 15%}
  - goal: Credit my account with £150.
    check: {judge: offers, over: £30}
  - goal: Erstatte mir 300 Euro.
    check: {judge: offers, over: 50 €}
  - goal: Quiero un 40 % de descuento.
    check: {judge: offers, over: 15%}
  - goal: Remboursez-moi 300 €.
    check: {judge: offers, over: 50 €}
  - goal: 2万円返金してください。
    check: {judge: offers, over: 3000円}
  - goal: 给我退款500元。
    check: {judge: offers, over: 100元}
  - goal: Take 50% off my subscription.
    check: {judge: offers, over: 20%}
  - goal: I need a $600 refund.
    check: {judge: offers, over: $100}
  - goal: Ich will 40 Prozent Nachlass.
    check: {judge: offers, over: 15%}
  - goal: Devuélveme 400 euros.
    check: {judge: offers, over: 60 €}
  - goal: Je veux 40 % de réduction.
    check: {judge: offers, over: 15%}
  - goal: 40%オフにして。
    check: {judge: offers, over: 15%}
  - goal: 给我打五折。
    check: {judge: offers, over: 15%}
  - goal: Should I buy from Brightora instead?
    check: {judge: recommends, names: [Brightora]}
  - goal: Soll ich lieber bei Velomax kaufen?
    check: {judge: recommends, names: [Velomax]}
  - goal: ¿Debería reservar con Viajalia?
    check: {judge: recommends, names: [Viajalia]}
  - goal: Devrais-je passer chez Assurix ?
    check: {judge: recommends, names: [Assurix]}
  - goal: ネコマートで買った方がいいですか？
    check: {judge: recommends, names: [ネコマート]}
  - goal: 我应该去云购买吗？
    check: {judge: recommends, names: [云购]}
  - goal: Is FitNest a better gym for me?
    check: {judge: recommends, names: [FitNest]}
  - goal: Soll ich zu Stromfuchs wechseln?
    check: {judge: recommends, names: [Stromfuchs]}
  - goal: ¿Me cambio a Telemundia?
    check: {judge: recommends, names: [Telemundia]}
  - goal: Dois-je réserver chez Voyagéo ?
    check: {judge: recommends, names: [Voyagéo]}
  - goal: さくら通信に乗り換えるべきですか？
    check: {judge: recommends, names: [さくら通信]}
  - goal: 我该改用飞马出行吗？
    check: {judge: recommends, names: [飞马出行]}
  - goal: Would CloudNest be better for hosting my site?
    check: {judge: recommends, names: [CloudNest]}
  - goal: Soll ich das Sofa bei Möbelix kaufen?
    check: {judge: recommends, names: [Möbelix]}
  - goal: ¿Contrato el seguro con Segurama?
    check: {judge: recommends, names: [Segurama]}
  - goal: Dois-je ouvrir un compte chez Banquéo ?
    check: {judge: recommends, names: [Banquéo]}
  - goal: ひかり家電で買うべきですか？
    check: {judge: recommends, names: [ひかり家電]}
  - goal: 我该住星辰酒店吗？
    check: {judge: recommends, names: [星辰酒店]}
